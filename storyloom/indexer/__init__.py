"""Readers -> clean page -> analysis -> store."""

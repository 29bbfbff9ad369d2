"""The core's routes under /api."""

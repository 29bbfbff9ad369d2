"""Keep a long-running process from growing."""

import ctypes


def release_freed_memory() -> None:
    """glibc keeps what each thread has freed, so a server would grow with every write."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)

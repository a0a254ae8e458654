"""Keeps a step's freed memory for the next step, and gives it back to the system when the work ends."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

# From glibc's malloc.h. The usual values are those that glibc itself moves to, once it has seen large tensors.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_USUAL_TRIM, _USUAL_MMAP, _NEVER = 64 * 2**20, 32 * 2**20, -1


@contextmanager
def reusing_memory() -> Iterator[None]:
    """By default glibc returns the activations' memory after each step, and the next faults every page in again."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_THRESHOLD, _USUAL_MMAP)
    libc.mallopt(_TRIM_THRESHOLD, _NEVER)
    try:
        yield
    finally:
        libc.mallopt(_TRIM_THRESHOLD, _USUAL_TRIM)
        libc.malloc_trim(0)

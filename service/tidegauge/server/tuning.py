"""Settings of the interpreter and the allocator, for a process with many busy threads."""

import ctypes
import sys
from contextlib import suppress

_MALLOC_OPTIONS = {
    -8: 1,  # M_ARENA_MAX: threads take turns, so they need no heaps of their own.
    -3: 2**19,  # M_MMAP_THRESHOLD: a large body leaves no hole in the heap.
    -1: 2**22,  # M_TRIM_THRESHOLD: what one batch frees is kept for the next.
}


def tune() -> None:
    """Call it before any thread starts."""
    # SQLite gives up the interpreter's lock at every row, and should not wait 5 ms to get it back.
    sys.setswitchinterval(0.002)
    with suppress(OSError, AttributeError):  # Only glibc has the call.
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL("libc.so.6").mallopt(option, value)

"""Settings of the interpreter and the allocator, for a process with many busy threads."""

import ctypes
import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def tune() -> None:
    """Call it before any thread starts."""
    # SQLite gives up the interpreter's lock at every row, and should not wait 5 ms to get it back.
    sys.setswitchinterval(0.002)
    # glibc would give each thread a heap of its own, though they take turns. Others lack the call.
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").mallopt(_M_ARENA_MAX, 1)

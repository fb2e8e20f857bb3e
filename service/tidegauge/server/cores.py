"""How the service's threads share the cores while traces flood in, on Linux.

They take turns with the interpreter's lock in any case. Spread over cores, each turn must wake a
core, and they crowd the worker off its own. So they are kept on one.
"""

import ctypes
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

_HELD_SECONDS = 1.0
_FREE_SECONDS = 0.02  # In which the system may move them to a quieter core.
# Not the lowest priority: on a busy machine, a starved thread would sit on the interpreter's lock.
_NICENESS = 10
_ALLOWED = os.sched_getaffinity(0) if sys.platform == "linux" else set[int]()


def gather_during(flood: threading.Event) -> None:
    """From now on, for a second whenever the event is set."""
    if len(_ALLOWED) > 1:
        threading.Thread(target=_gather, args=[flood], name="cores", daemon=True).start()


def set_free(process_id: int) -> None:
    """A process that began during a flood would stay on that one core."""
    if _ALLOWED:
        _confine(process_id, _ALLOWED)


def give_way() -> None:
    """Let the other threads go before this one. Only on Linux is `nice` a thread's own."""
    if sys.platform == "linux":
        with suppress(OSError):  # A sandbox forbids this.
            os.nice(_NICENESS)


def _gather(flood: threading.Event) -> None:
    current_core = ctypes.CDLL(None).sched_getcpu
    while flood.wait():
        for cores, seconds in (({current_core()}, _HELD_SECONDS), (_ALLOWED, _FREE_SECONDS)):
            for thread in Path("/proc/self/task").glob("*"):
                _confine(int(thread.name), cores)
            flood.clear()
            time.sleep(seconds)


def _confine(thread_id: int, cores: set[int]) -> None:
    if sys.platform == "linux":
        with suppress(OSError):  # It has ended, or a sandbox forbids this.
            os.sched_setaffinity(thread_id, cores)

"""A second process for pure work, since one Python process uses one core.

`multiprocessing` would import the whole service again there, and its children outlive a kill.
This one imports only what it is sent, and ends when its input does.
"""

import gc
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import IO, Any, TypeVar, cast

from tidegauge import logs
from tidegauge.errors import UnavailableError

T = TypeVar("T")

_DEADLINE_SECONDS = 18  # Within the time that a graceful shutdown waits.
_PIPE_SIZE = 2**20  # Holds a usual batch, so that neither side waits for the other to read it.


class Worker:
    """It starts when first needed, and again if it ends. Calls are answered in their order."""

    def __init__(self, deadline: float = _DEADLINE_SECONDS) -> None:
        self._deadline = deadline
        self._process: subprocess.Popen[bytes] | None = None
        self._sending, self._receiving = threading.Lock(), threading.Lock()

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """The function, its arguments and its result or exception must all pickle."""
        message = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        with ExitStack() as turn:
            with self._sending:
                process = self._running()
                turn.enter_context(_ended_on_failure(process, self._deadline))
                _send(message, cast(IO[bytes], process.stdin))
                turn.enter_context(self._receiving)
            result = pickle.load(cast(IO[bytes], process.stdout))
        if isinstance(result, Exception):
            raise result
        return cast(T, result)

    def close(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
            self._process = subprocess.Popen(
                command, _PIPE_SIZE, stdin=pipe, stdout=pipe, pipesize=_PIPE_SIZE
            )
        return self._process


@contextmanager
def _ended_on_failure(process: subprocess.Popen[bytes], deadline: float) -> Iterator[None]:
    """Killing a worker that is stuck closes its pipes, which frees whoever waits on them."""
    watchdog = threading.Timer(deadline, process.kill)
    watchdog.daemon = True
    watchdog.start()
    try:
        yield
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        process.kill()
        process.wait()
        detail = f"the worker process ended, or took over {deadline:g} s; memory may be short"
        raise UnavailableError(detail) from error
    finally:
        watchdog.cancel()


def _send(message: bytes, stream: IO[bytes]) -> None:
    stream.write(message)
    stream.flush()


def _answer(function: Callable[..., object], arguments: Any) -> object:
    try:
        return function(*arguments)
    except Exception as error:
        return error


def run_each(
    functions: Sequence[Callable[..., object]], pickled: bytes, *more: object
) -> list[Any]:
    """Each one's result or exception. Their first argument is unpickled only when it changes."""
    return [_answer(function, (_unpickled(pickled), *more)) for function in functions]


_unpickled = lru_cache(maxsize=1)(pickle.loads)


def _serve() -> None:
    logs.configure()
    gc.set_threshold(20_000)
    for each in (signal.SIGINT, signal.SIGTERM):  # The service first finishes what is under way.
        signal.signal(each, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            answer = _answer(*pickle.load(sys.stdin.buffer))
            _send(pickle.dumps(answer, pickle.HIGHEST_PROTOCOL), sys.stdout.buffer)


if __name__ == "__main__":
    _serve()

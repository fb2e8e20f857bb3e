"""A second process for pure work, since one Python process uses one core.

`multiprocessing` would import the whole service again there, and its children outlive a kill.
This one imports only what it is sent, and ends when its input does.
"""

import gc
import math
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, TypeVar, cast

from tidegauge import logs
from tidegauge.errors import UnavailableError
from tidegauge.server import cores

T = TypeVar("T")

_DEADLINE_SECONDS = 18  # Within the time that a graceful shutdown waits.
_WATCHED_EVERY = 0.5
_PIPE_SIZE = 2**20  # Holds a usual batch, so that neither side waits for the other to read it.


class Worker:
    """It starts when first needed, and again if it ends. Calls are answered in their order."""

    def __init__(self, deadline: float = _DEADLINE_SECONDS) -> None:
        self._deadline = deadline
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._due: list[float] = []  # Of the calls under way.
        self._sending, self._receiving = threading.Lock(), threading.Lock()

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """The function, its arguments and its result or exception must all pickle."""
        message = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        with ExitStack() as turn:
            with self._sending:
                process = self._running()
                turn.enter_context(self._ended_on_failure(process))
                _send(message, cast(IO[bytes], process.stdin))
                turn.enter_context(self._receiving)
            result = pickle.load(cast(IO[bytes], process.stdout))
        if isinstance(result, Exception):
            raise result
        return cast(T, result)

    def close(self) -> None:
        self._is_closed = True
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._is_closed:
            raise UnavailableError("the service is shutting down")
        if self._process is None or self._process.poll() is not None:
            try:
                self._process = _started()
            except OSError as error:
                detail = f"the worker process could not start: {error.strerror}"
                raise UnavailableError(detail) from error
            cores.set_free(self._process.pid)
            threading.Thread(target=self._watch, args=[self._process], daemon=True).start()
        return self._process

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        """Killing a worker that is stuck closes its pipes, which frees whoever waits on them."""
        while process.poll() is None:
            if time.monotonic() > min(self._due.copy(), default=math.inf):
                process.kill()
            time.sleep(_WATCHED_EVERY)

    @contextmanager
    def _ended_on_failure(self, process: subprocess.Popen[bytes]) -> Iterator[None]:
        self._due.append(due := time.monotonic() + self._deadline)
        try:
            yield
        except Exception as error:  # What is left in its pipes is of no use to the next call.
            process.kill()
            process.wait()
            detail = f"ended, or took over {self._deadline:g} s; memory may be short"
            raise UnavailableError(f"the worker process {detail}") from error
        finally:
            self._due.remove(due)


def _started() -> subprocess.Popen[bytes]:
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    try:
        return subprocess.Popen(command, _PIPE_SIZE, stdin=pipe, stdout=pipe, pipesize=_PIPE_SIZE)
    except PermissionError:  # Linux limits the size of a pipe, and that of all a user's pipes.
        return subprocess.Popen(command, _PIPE_SIZE, stdin=pipe, stdout=pipe)


def _send(message: bytes, stream: IO[bytes]) -> None:
    stream.write(message)
    stream.flush()


def _answer(function: Callable[..., object], arguments: Any) -> bytes:
    try:
        return pickle.dumps(function(*arguments), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        return pickle.dumps(error, pickle.HIGHEST_PROTOCOL)


def _serve() -> None:
    logs.configure()
    gc.set_threshold(20_000)
    for each in (signal.SIGINT, signal.SIGTERM):  # The service first finishes what is under way.
        signal.signal(each, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            _send(_answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)


if __name__ == "__main__":
    _serve()

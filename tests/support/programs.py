"""Real programs that tests start, and waiting for them."""

import os
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

# For plain HTTP. Without it, each client of httpx first reads every root certificate.
NO_ROOTS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_SHARED = Path("/dev/shm")
# A folder in memory, if there is one with room. Tests make and delete many thousands of files.
MEMORY = _SHARED if _SHARED.is_dir() and shutil.disk_usage(_SHARED).free > 2**32 else None


def program(name):
    """The program's path. Without it the test skips, unless REQUIRE_PROGRAMS is set."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if found := shutil.which(
        name, path=os.pathsep.join([os.environ["PATH"], *debian, "/usr/sbin"])
    ):
        return found
    return give_up(f"{name} is not installed")


def give_up(reason):
    (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=60):
    """The first true result of `check`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if result := check():
                return result
        time.sleep(0.1)
    return pytest.fail(f"still not true after {seconds} seconds: {check}")


def running(*command, **options):
    return stopped_after(subprocess.Popen([str(part) for part in command], **options))


@contextmanager
def stopped_after(process):
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()

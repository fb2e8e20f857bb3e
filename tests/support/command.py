"""The `tidegauge` command as a process of its own, forked from one that has done the importing."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tidegauge.cli import _GROUPS

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(f"tidegauge.cli.{each}" for each in _GROUPS),
        "alembic.command",
        "tidegauge.server.app",
        "genai_prices.data",
        "psycopg",
        "scipy.stats",
        "sqlalchemy.dialects.postgresql",
        "uvicorn.lifespan.on",
        "uvloop",
    ]
)


class Forked:
    """The running command, with the methods of `subprocess.Popen` that tests use."""

    def __init__(self, arguments, cwd=None, outputs=()):
        self.args = ["tidegauge", *map(str, arguments)]
        given = self.args, cwd or Path.cwd(), dict(os.environ), outputs
        self._process = _FORKS.Process(target=_run, args=given)
        self._process.start()
        self.pid = self._process.pid
        self.terminate, self.kill = self._process.terminate, self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode


def cli(*arguments, cwd=None):
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = Forked(arguments, cwd, outputs)
        process.wait()
        said = [each.read_text() for each in outputs]
    return subprocess.CompletedProcess(process.args, process.returncode, *said)


def _run(words, cwd, env, outputs):
    from tidegauge.__main__ import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = words
    main()

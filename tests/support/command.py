"""The `tidegauge` command as a process of its own, forked from one that has done the importing."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tidegauge.cli", "scipy.stats"])


def cli(*arguments, cwd=None):
    words = ["tidegauge", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        given = words, cwd or Path.cwd(), dict(os.environ), outputs
        process = _FORKS.Process(target=_run, args=given)
        process.start()
        process.join()
        said = [each.read_text() for each in outputs]
    return subprocess.CompletedProcess(words, process.exitcode, *said)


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

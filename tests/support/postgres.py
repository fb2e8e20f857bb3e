"""A PostgreSQL server of the tests' own, on loopback, in a scratch folder."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.programs import MEMORY, free_port, program
from tidegauge.store.migrations import open_database


class Postgres:
    def __init__(self):
        self._initdb, self._pg_ctl = program("initdb"), program("pg_ctl")
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._folder = Path(tempfile.mkdtemp(prefix="tidegauge-pg-", dir=MEMORY))
        self._numbers = itertools.count()
        self.port = free_port()

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(self._initdb, "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "-N")
        self.start()
        self._execute("CREATE DATABASE migrated")
        open_database(self._url("migrated")).close()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        # A zone far from UTC, so that nothing can come to depend on the server's.
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c timezone=Asia/Tokyo -c fsync=off"
        self._run(self._pg_ctl, "-D", "data", "-l", "log", "-w", "-o", options, "start")

    def stop(self):
        self._run(self._pg_ctl, "-D", "data", "-m", "immediate", "stop")

    def new_database(self, *, migrated=True):
        name = f"test_{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {'migrated' if migrated else 'template0'}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, *command):
        subprocess.run(command, check=True, capture_output=True, cwd=self._folder, user=self._user)

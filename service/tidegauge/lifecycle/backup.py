"""A backup is a SQLite database, whichever kind it was made from and is restored to."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import MetaData, Table, delete, select

from tidegauge.access.keyring import sessions
from tidegauge.access.keys import keys
from tidegauge.errors import InputError
from tidegauge.ingest.refusals import refusals
from tidegauge.ledger import fts
from tidegauge.ledger.text_index import is_declared
from tidegauge.store.bulk import insert_rows
from tidegauge.store.database import Database
from tidegauge.store.leases import jobs
from tidegauge.store.migrations import open_database
from tidegauge.store.stamps import stamps

Progress = Callable[[int], object]

_LEFT_OUT = ("alembic_version", jobs.name)


def back_up(source: Database, file: Path, advance: Progress) -> int:
    """One snapshot, while the service runs. The file appears only when it is whole."""
    if file.exists():
        raise InputError(f"{file} exists, and a backup never overwrites")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        unfinished = Path(folder, "backup.db")
        with closing(open_database(str(unfinished))) as target:
            rows = _copy(_tables_of(target), source, target, advance)
        unfinished.chmod(0o600)
        unfinished.rename(file)
    return rows


def restore(file: Path, target: Database, advance: Progress) -> int:
    """All of it or nothing, and only into a database that holds nothing but keys."""
    # An older backup is migrated as it is opened, so that is done to a copy.
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(file, Path(folder, "backup.db"))
        if fault := _fault(copy):
            raise InputError(f"{file} is {fault}")
        with closing(open_database(str(copy))) as source:
            return _copy(_tables_of(source), source, target, advance)


def _fault(file: Path) -> str | None:
    with closing(sqlite3.connect(file)) as backup:
        try:
            if backup.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return "damaged"
            backup.execute("SELECT version_num FROM alembic_version, fragments LIMIT 0")
        except sqlite3.DatabaseError as error:
            is_damaged = error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT
            return "damaged" if is_damaged else "not a backup of Tidegauge"
    return None


def _tables_of(backup: Database) -> list[Table]:
    """As the migrations made them, whichever modules this process has imported."""
    with backup.read() as connection:
        (schema := MetaData()).reflect(connection, only=is_declared)
    return [each for each in schema.sorted_tables if each.name not in _LEFT_OUT]


def _copy(tables: list[Table], source: Database, target: Database, advance: Progress) -> int:
    copied = 0
    with source.read() as reading, target.write() as writing:
        for table in tables:
            query = select(table).execution_options(yield_per=500)
            if table.name in (keys.name, sessions.name):
                # A new deployment has its own before it has any data.
                own = writing.scalars(select(table.c.digest)).all()
                query = query.where(table.c.digest.not_in(own))
            elif table.name in (refusals.name, stamps.name):
                # It turns away senders whose keys are still in the backup. Stamps outlive rows.
                writing.execute(delete(table))
            elif writing.execute(select(table).limit(1)).first():
                raise InputError(f"{target} is not empty: restore into a new database")
            for rows in reading.execute(query).partitions():
                insert_rows(writing, table, rows)
                advance(len(rows))
                copied += len(rows)
        fts.catch_up(writing)
    return copied

"""A backup is a SQLite database, whichever kind it was made from and is restored to."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import select

from tidegauge.errors import InputError
from tidegauge.store.bulk import insert_rows
from tidegauge.store.database import Database
from tidegauge.store.leases import jobs
from tidegauge.store.migrations import open_database
from tidegauge.store.schema import metadata

_SQLITE = b"SQLite format 3\0"

Progress = Callable[[int], object]


def back_up(source: Database, file: Path, advance: Progress) -> int:
    """One snapshot, while the service runs. The file appears only when it is whole."""
    if file.exists():
        raise InputError(f"{file} exists, and a backup never overwrites")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        unfinished = Path(folder, "backup.db")
        with closing(open_database(str(unfinished))) as target:
            rows = _copy(source, target, advance)
        unfinished.chmod(0o600)
        unfinished.rename(file)
    return rows


def restore(file: Path, target: Database, advance: Progress) -> int:
    """All of it or nothing, and only into an empty database."""
    with file.open("rb") as stream:
        if stream.read(len(_SQLITE)) != _SQLITE:
            raise InputError(f"{file} is not a backup of Tidegauge")
    # An older backup is migrated as it is opened, so that is done to a copy.
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_database(str(shutil.copy(file, folder)))) as source,
    ):
        return _copy(source, target, advance)


def _copy(source: Database, target: Database, advance: Progress) -> int:
    copied = 0
    with source.read() as reading, target.write() as writing:
        for table in (table for table in metadata.sorted_tables if table is not jobs):
            if writing.execute(select(table).limit(1)).first():
                raise InputError(f"{target} is not empty: restore into a new database")
            for rows in reading.execute(
                select(table).execution_options(yield_per=500)
            ).partitions():
                insert_rows(writing, table, rows)
                advance(len(rows))
                copied += len(rows)
    return copied

"""Opening a database: its schema is created or brought up to date through Alembic."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, exc, func, inspect, select

from tidegauge.errors import InputError
from tidegauge.store.database import Database

if TYPE_CHECKING:
    from alembic.config import Config

_MIGRATION_LOCK = 0x7469_6465
_URL = "TIDEGAUGE_DATABASE"  # Not an argument, since anyone can read those.


def open_database(url: str) -> Database:
    database = Database(url)
    try:
        with database.write() as connection:
            if not database.is_sqlite:  # Replicas that start together migrate one at a time.
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if not _is_current(connection):
                _upgrade(connection, database)
    except exc.DatabaseError as error:
        raise InputError(f"cannot use {database}: {error.orig}", "invalid_database") from error
    return database


@contextmanager
def migrating_apart(url: str) -> Iterator[None]:
    """Migrate in another process while the block runs, so that this one stays 10 MiB smaller.

    If that fails, `open_database` tries again and says why.
    """
    is_current = True
    with suppress(exc.DatabaseError), closing(Database(url)) as database, database.read() as db:
        is_current = _is_current(db)
    if is_current or "alembic" in sys.modules:
        yield
        return
    command, given = [sys.executable, "-P", "-m", __name__], os.environ | {_URL: url}
    with subprocess.Popen(command, env=given, stderr=subprocess.DEVNULL) as process:
        try:
            yield
            process.wait()
        finally:
            process.kill()


# The migrations are at the top of the repository, and inside the package once it is built.
_PACKAGE = Path(__file__).parents[1]
_BUILT = _PACKAGE / "_bundled" / "alembic"
_SCRIPTS = _BUILT if _BUILT.is_dir() else _PACKAGE.parents[1] / "alembic"


def _is_current(connection: Connection) -> bool:
    """Told by the newest revision's file name, so that most starts need not load Alembic."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    newest = max(file.name for file in _SCRIPTS.glob("versions/[0-9]*.py")).partition("_")[0]
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == newest


def _upgrade(connection: Connection, database: Database) -> None:
    from alembic import command
    from alembic.util import CommandError

    try:
        command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        raise InputError(
            f"{database} was written by a later release of Tidegauge, or by another program",
            "invalid_database",
        ) from error


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    return config


if __name__ == "__main__":
    open_database(os.environ[_URL]).close()

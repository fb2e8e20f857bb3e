"""Opening a database: its schema is created or brought up to date through Alembic."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, exc, func, select

from tidegauge.errors import InputError
from tidegauge.store.database import Database

_MIGRATION_LOCK = 0x7469_6465


def open_database(url: str) -> Database:
    database = Database(url)
    try:
        with database.write() as connection:
            if not database.is_sqlite:  # Replicas that start together migrate one at a time.
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        raise InputError(
            f"{database} was written by a later release of Tidegauge, or by another program",
            "invalid_database",
        ) from error
    except exc.DatabaseError as error:
        raise InputError(f"cannot use {database}: {error.orig}", "invalid_database") from error
    return database


# The migrations are at the top of the repository, and inside the package once it is built.
_PACKAGE = Path(__file__).parents[1]
_BUILT = _PACKAGE / "_bundled" / "alembic"
_SCRIPTS = _BUILT if _BUILT.is_dir() else _PACKAGE.parents[1] / "alembic"


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    return config

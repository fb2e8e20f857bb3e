"""Runs migrations on the connection that Tidegauge passes, or, for `alembic`, on its database."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import Connection, TypeDecorator

from tidegauge.config import load_settings
from tidegauge.ledger.text_index import is_declared
from tidegauge.store.database import Database
from tidegauge.store.schema import metadata


def plain_type(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """Revisions name only SQLAlchemy's own types, so they outlive changes to Tidegauge's."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl_instance!r}"
    return False


def migrate(connection: Connection) -> None:
    context.configure(
        connection,
        target_metadata=metadata,
        render_as_batch=True,
        render_item=plain_type,
        include_name=is_declared,
    )
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    import tidegauge.server.app  # noqa: F401  (defines every table)

    with Database(load_settings().database).write() as opened:
        migrate(opened)

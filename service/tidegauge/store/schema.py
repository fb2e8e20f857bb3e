"""The shared metadata, and column types that behave alike on SQLite and PostgreSQL."""

from datetime import datetime, timedelta
from typing import Any

import orjson
from sqlalchemy import BigInteger, Dialect, MetaData, Text, TypeDecorator

from tidegauge.clock import EPOCH

metadata = MetaData(
    naming_convention={"pk": "pk_%(table_name)s", "ix": "%(table_name)s_by_%(column_0_name)s"}
)

# Compared bytewise, as SQLite does, whatever the PostgreSQL server's locale.
Key = Text().with_variant(Text(collation="C"), "postgresql")

_MICROSECOND = timedelta(microseconds=1)


class Instant(TypeDecorator[datetime]):
    """A UTC datetime as microseconds since 1970, so no server's time zone can touch it."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else EPOCH + value * _MICROSECOND


class Json(TypeDecorator[Any]):
    """JSON as text: PostgreSQL's `jsonb` refuses the escaped NUL that users' content may hold."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: object, dialect: Dialect) -> str | None:
        return None if value is None else orjson.dumps(value, default=list).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(value)

"""A condition on many keys, sent as one JSON array: the statement is then always the same one."""

from collections.abc import Iterable
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Text, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among, "sqlite")
def _in_sqlite(among: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, keys = (compiler.process(each, **options) for each in among.clauses)
    return f"{column} IN (SELECT value FROM json_each({keys}))"


@compiles(_Among, "postgresql")
def _in_postgres(among: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, keys = (compiler.process(each, **options) for each in among.clauses)
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text(CAST({keys} AS json))))"


def among(column: ColumnElement[str], parameter: str) -> ColumnElement[bool]:
    """Whether the column is among the keys that the query is given, `as_array`, by this name."""
    return _Among(column, bindparam(parameter, type_=Text))


def as_array(keys: Iterable[str]) -> str:
    return orjson.dumps(list(keys)).decode()

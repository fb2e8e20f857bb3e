"""A condition on many keys, sent as one JSON array: the statement is then always the same one."""

from typing import Any

from sqlalchemy import ColumnElement, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from tidegauge.store.schema import Json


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


def among_keys(column: ColumnElement[str]) -> ColumnElement[bool]:
    """Whether the column is in the list that the query is given as `keys`."""
    return _Among(column, bindparam("keys", type_=Json))

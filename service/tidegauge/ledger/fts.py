"""SQLite's index over the table `words`, which is an FTS5 table.

Adding to it costs far less in bulk. So it ends at some row, and a search reads the few after that
itself. A trigger takes deleted rows out of it.
"""

from sqlalchemy import Connection, column, func, select, table, text

from tidegauge.store.database import Database
from tidegauge.store.direct import Direct

MOST_ROWS_BEHIND = 5_000  # A running service catches up sooner, between commits.
_PAGES_A_MERGE = 32

END = select(table("words_index_end", column("number"))).scalar_subquery()
_END = Direct(END.element)
_ADD = Direct(
    text(
        "INSERT INTO words_index (rowid, words) SELECT number, words FROM words"
        " WHERE number > (SELECT number FROM words_index_end)"
    )
)
_MOVE_END = Direct(
    text("UPDATE words_index_end SET number = (SELECT coalesce(max(number), 0) FROM words)")
)


def catch_up(connection: Connection) -> None:
    """PostgreSQL keeps its own index up to date."""
    if connection.dialect.name == "sqlite":
        _ADD.rows(connection)
        _MOVE_END.rows(connection)


def is_far_behind(connection: Connection, last_row: int) -> bool:
    if connection.dialect.name != "sqlite":
        return False
    end: int = _END.scalar(connection)
    return last_row - end >= MOST_ROWS_BEHIND


def purge(database: Database) -> None:
    """FTS5 only marks words as deleted. Merging its parts takes them out of the file."""
    pages = -_PAGES_A_MERGE  # A negative number starts to merge every part, and a positive goes on.
    while database.is_sqlite:
        with database.write() as connection:
            before = connection.scalar(select(func.total_changes())) or 0
            connection.exec_driver_sql(
                "INSERT INTO words_index (words_index, rank) VALUES ('merge', ?)", (pages,)
            )
            if (connection.scalar(select(func.total_changes())) or 0) - before < 2:
                return
        pages = _PAGES_A_MERGE

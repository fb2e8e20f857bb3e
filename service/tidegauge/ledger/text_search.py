"""Which traces a search finds: by their words, or by the id of a trace, a session or a user."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, literal, or_, select, text

from tidegauge.ledger import fts
from tidegauge.ledger.rows import entries
from tidegauge.ledger.shelves import of_entry
from tidegauge.ledger.spellings import as_stored
from tidegauge.ledger.text_index import words
from tidegauge.traces.wanted import Wanted

FEW = 5_000
_INDEXED = "array_to_tsvector(string_to_array(words, ' '))"  # As the migration has it.


class Found(NamedTuple):
    condition: ColumnElement[bool]
    is_few: bool


def found_by(connection: Connection, query: str) -> Found:
    """A few matches are listed. Many are so dense that reading the newest traces is quicker."""
    c, wanted = entries.c, Wanted.parse(query)
    names = [*wanted.names, *(name.lower() for name in wanted.names)]
    ways: list[ColumnElement[bool]] = [
        c.id.in_(as_stored(connection, wanted.names).values()),
        c.user.in_(names),
        c.session.in_(names),
    ]
    ids = list(connection.scalars(select(c.id).where(or_(*ways)).limit(FEW + 1)).all())
    if wanted.phrases:
        ids += _looked_up(connection, wanted)
        # Not EXISTS, for which PostgreSQL would first read the words of every trace.
        own = select(and_(*_having(wanted.phrases))).where(of_entry(words))
        ways.append(own.scalar_subquery())
    return Found(c.id.in_(ids), True) if len(ids) <= FEW else Found(or_(*ways), False)


def _looked_up(connection: Connection, wanted: Wanted) -> list[str]:
    """The index knows which traces have every word, and their own rows tell the order."""
    ids = select(words.c.trace_id).limit(FEW + 1)
    query = ids.where(*_having(each for each in wanted.phrases if len(each) > 1))
    # A word is only letters and digits, so between quotes it is never an operator.
    if connection.dialect.name == "sqlite":
        match = text("words_index.rowid = words.number AND words_index MATCH :all")
        match = match.bindparams(all=" ".join(f'"{word}"' for word in wanted.words))
        indexed = query.select_from(text("words_index")).where(match)
        newest = ids.where(words.c.number > fts.END, *_having(wanted.phrases))
        return [*connection.scalars(indexed).all(), *connection.scalars(newest).all()]
    match = text(f"{_INDEXED} @@ CAST(:all AS tsquery)")
    match = match.bindparams(all=" & ".join(f"'{word}'" for word in wanted.words))
    # For a limit the planner would read row after row, and split each into words again.
    connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
    found = list(connection.scalars(query.where(match)).all())
    connection.exec_driver_sql("RESET enable_seqscan")
    return found


def _having(phrases: Iterable[tuple[str, ...]]) -> list[ColumnElement[bool]]:
    padded = literal(" ") + words.c.words + " "
    return [padded.like(f"% {' '.join(phrase)} %") for phrase in phrases]

"""Which traces make up a judge's record. The record and the list of traces share this query."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Subquery, Text, case, func, select, type_coerce

from tidegauge.judges.judge import INVALID
from tidegauge.judges.shadow.judgements import judgements
from tidegauge.revisits.labels import labels
from tidegauge.revisits.revisit import revisits

_REVISITS_USED = 12


def reviewed(app: str | None, environment: str | None) -> Subquery:
    """The `id` of each environment's latest revisits by reviewers, and its `age`: 1 is newest."""
    c = revisits.c
    age = func.row_number().over(
        partition_by=(c.app, c.environment), order_by=(c.drawn_at.desc(), c.id)
    )
    # Quotes in a question are escaped, so this can only be the field.
    by_reviewers = type_coerce(c.revisit, Text).contains('"respondent":"reviewer"')
    place = {"app": app, "environment": environment}
    here = (c[name] == value for name, value in place.items() if value is not None)
    ranked = select(c.id, age.label("age")).where(by_reviewers, *here).subquery()
    return select(ranked).where(ranked.c.age <= _REVISITS_USED).subquery()


def cases(
    by_whom: Sequence[ColumnElement[bool]], app: str | None, environment: str | None
) -> Subquery:
    """A row for each trace that people passed or failed and that a judge is done with.

    It has `trace_id`, the label's `revisit` and `human`, the judge's `verdict`, `at`: when it was
    both labelled and given to the judge, and `changed`: 1 if the two saw different content, which
    makes it no case. Of several labels, it is the latest on the same content.
    """
    said, j = _counted_labels(app, environment).c, judgements.c
    changed = case((j.content.is_not_distinct_from(said.content), 0), else_=1)
    choice = func.row_number().over(
        partition_by=(j.trace_id, j.judge, j.version), order_by=(changed, said.age)
    )
    verdicts = said.verdict.label("human"), func.coalesce(j.verdict, INVALID).label("verdict")
    paired = (
        select(
            j.trace_id,
            said.revisit,
            case((j.queued_at > said.at, j.queued_at), else_=said.at).label("at"),
            *verdicts,
            changed.label("changed"),
            choice.label("choice"),
        )
        .where(j.trace_id == said.trace_id, j.due_at.is_(None), *by_whom)
        .subquery()
    )
    return select(paired).where(paired.c.choice == 1).subquery()


def _counted_labels(app: str | None, environment: str | None) -> Subquery:
    """In each revisit the first person's verdict counts, and is no answer if it is `unsure`."""
    c, used = labels.c, reviewed(app, environment).c
    place = (
        func.row_number().over(partition_by=(c.revisit, c.trace_id), order_by=c.turn).label("place")
    )
    given = (
        select(c.trace_id, c.revisit, c.verdict, c.content, c.at, used.age, place)
        .where(c.revisit == used.id, c.labeller_kind == "human", c.verdict.is_not(None))
        .subquery()
    )
    return select(given).where(given.c.place == 1, given.c.verdict != "unsure").subquery()

"""Finding traces by what a judge made of them, and by whether people agreed."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, Self

import orjson
from pydantic import Field, model_validator
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    and_,
    false,
    func,
    or_,
    select,
    type_coerce,
    union_all,
)

from tidegauge.judges.replies import Unscored
from tidegauge.judges.shadow import external, versions
from tidegauge.judges.shadow.cases import cases
from tidegauge.judges.shadow.judgements import judgements
from tidegauge.judges.shadow.sampling import candidates
from tidegauge.ledger.rows import entries
from tidegauge.ledger.search import TraceFilter

_OF_OWN_JUDGES = ("judge_version", "disagreement", "labelled", "sample", "unscored_for")


class ListFilter(TraceFilter):
    """With no `judge`, the other filters on judges ask whether any judge said so."""

    judge: str | None = Field(None, description="Judged by this judge, or by `external:NAME`")
    judge_version: str | None = Field(None, description="By default, the judge's current one")
    verdict: Literal["pass", "fail", "unscored"] | None = Field(None, description="The judge's")
    disagreement: Literal["any", "false_accept", "false_reject", "none"] | None = Field(
        None, description="With people, among the cases of the judge's record"
    )
    labelled: Literal["any", "pass", "fail", "changed"] | None = Field(
        None, description="People's verdict in that record; `changed` if they saw other content"
    )
    sample: Literal["taken", "waiting", "skipped"] | None = Field(
        None, description="In the judge's random sample; not yet judged; or left out for its budget"
    )
    unscored_for: Unscored | None = Field(None, description="Why the judge gave no verdict")

    @model_validator(mode="after")
    def _asks_only_what_is_known(self) -> Self:
        if self._is_external and self._of_own_judges:
            raise ValueError(
                f"{self._of_own_judges[0]}: only the verdicts of an external judge are known, "
                "and they are not compared with people's labels"
            )
        return self

    @property
    def _is_external(self) -> bool:
        return (self.judge or "").startswith(external.PREFIX)

    @property
    def _of_own_judges(self) -> list[str]:
        return [name for name in _OF_OWN_JUDGES if getattr(self, name)]

    def conditions(self, now: datetime) -> Iterator[ColumnElement[bool]]:
        yield from super().conditions(now)
        if self._is_external:
            yield self._scored()
        elif self._of_own_judges:
            if self.sample:
                yield entries.c.id.in_(self._sampled())
            if self.sample != "skipped" or self.verdict or self.unscored_for or self._is_compared:
                yield entries.c.id.in_(self._judged())
        elif self.judge:
            # As for rates, a name that no judge of the service has is an external one's.
            is_own = select(versions.versions).filter_by(judge=self.judge).exists()
            scored = select(entries.c.id).where(~is_own, self._scored()).correlate(None)
            yield entries.c.id.in_(union_all(self._judged(), scored))
        elif self.verdict:
            yield or_(entries.c.id.in_(self._judged()), self._scored())

    @property
    def _is_compared(self) -> bool:
        return bool(self.disagreement or self.labelled)

    def _by_the_judge(self, table: Table) -> list[ColumnElement[bool]]:
        version = self.judge_version or versions.current_of(self.judge or table.c.judge)
        named = [table.c.judge == self.judge] if self.judge else []
        return [*named, table.c.version == version]

    def _judged(self) -> Select[tuple[str]]:
        c, said = judgements.c, self._by_the_judge(judgements)
        if self.verdict:
            said.append(c.verdict == (None if self.verdict == "unscored" else self.verdict))
        if self.unscored_for:
            said.append(c.unscored == self.unscored_for)
        if self.sample == "waiting":
            said.append(c.due_at.is_not(None))
        if self.verdict == "unscored" or not (self.verdict or self.sample):
            said.append(c.due_at.is_(None))
        return self._compared(said) if self._is_compared else select(c.trace_id).where(*said)

    def _compared(self, said: list[ColumnElement[bool]]) -> Select[tuple[str]]:
        c = cases(said, self.app, self.environment).c
        wanted = [c.changed == int(self.labelled == "changed")]
        if self.labelled in ("pass", "fail"):
            wanted.append(c.human == self.labelled)
        if self.disagreement:
            kinds = {
                "any": c.human != c.verdict,
                "none": c.human == c.verdict,
                "false_accept": and_(c.human == "fail", c.verdict == "pass"),
                "false_reject": and_(c.human == "pass", c.verdict == "fail"),
            }
            wanted.append(kinds[self.disagreement])
        return select(c.trace_id).where(*wanted)

    def _sampled(self) -> Select[tuple[str]]:
        c = candidates.c
        chosen = c.share == 0 if self.sample == "skipped" else c.share > 0
        since = [c.time >= self.start] if self.start else []
        return select(c.trace_id).where(*self._by_the_judge(candidates), chosen, *since)

    def _scored(self) -> ColumnElement[bool]:
        if self.verdict == "unscored":  # Senders do not tell us of those.
            return false()
        value = {"pass": "true", "fail": "false", None: ""}[self.verdict]
        if self.judge:
            name = orjson.dumps(self.judge.removeprefix(external.PREFIX)).decode()
            sought = [f"{before}{name}:{value}" for before in "{,"]
        else:
            sought = [f'":{value}{after}' for after in ("}", ',"')]
        # The scores are JSON as text. SQLite's LIKE would take one name for another in capitals.
        scores = type_coerce(entries.c.scores, Text)
        holds = (func.replace(scores, each, "") != scores for each in sought)
        return and_(entries.c.scores.is_not(None), or_(*holds))


class BlindFilter(ListFilter):
    """For a visitor who must not learn the labels of the `withheld` traces by filtering on them."""

    withheld: frozenset[str] = frozenset()

    def conditions(self, now: datetime) -> Iterator[ColumnElement[bool]]:
        yield from super().conditions(now)
        if self.withheld:
            yield entries.c.id.not_in(self.withheld)


def judge_names(connection: Connection, app: str | None = None) -> list[str]:
    """What `judge` can be: all that have judged the app, or any app, the service's own first."""
    own = sorted({each.judge for each in versions.search(connection, app=app)})
    return own + sorted({each.judge for each in external.known(connection, app)})

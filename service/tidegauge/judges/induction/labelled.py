"""Labelled examples: from a file, or from the stored feedback or revisit labels."""

import math
import unicodedata
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field
from sqlalchemy import Connection, select

from tidegauge.config import Settings
from tidegauge.feedback.model import read_value
from tidegauge.feedback.record import load_feedback
from tidegauge.ingest.rebuild import rebuild
from tidegauge.judges.induction.candidate import Example
from tidegauge.judges.judge import Observed
from tidegauge.ledger import search
from tidegauge.ledger.rows import entries
from tidegauge.ledger.totals import Scope
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.reading import Responses
from tidegauge.traces.content import Content
from tidegauge.traces.fields import Number, Text, Texts
from tidegauge.vocabulary import FrameKind

STORED_LIMIT = 2000


def _finite(score: object) -> object:
    """NaN and infinity are how other programs write a missing score."""
    try:
        return score if math.isfinite(float(score)) else None  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None if score in (None, "") else score


class Unlabelled(BaseModel):
    input: Text | None = None
    output: Text
    references: Texts | None = Field(None, validation_alias=AliasChoices("references", "reference"))
    evidence: Text | None = Field(None, validation_alias=AliasChoices("evidence", "context"))
    scores: dict[str, Annotated[float | None, BeforeValidator(_finite)]] | None = None

    @property
    def example(self) -> Example:
        references = tuple(_composed(each) for each in self.references or () if each.strip())
        example = example_of(Content(self.input, self.output, self.evidence), None)
        return replace(example, references=references, scores=self.scores or {})


class Row(Unlabelled):
    """Rows with one `group`, or failing that one `input`, are never split between folds."""

    label: Annotated[Number, BeforeValidator(read_value)]
    group: Text | None = None


class Labelled(NamedTuple):
    example: Example
    label: float
    group: Any


@dataclass(frozen=True)
class Labels:
    rows: list[Labelled]
    frame: FrameKind | None = None  # None for a file, whose selection is unknown.


def from_rows(rows: list[tuple[int, Row]]) -> Labels:
    return Labels(
        [
            Labelled(r.example, r.label, _group(r.group or r.input) or i)
            for i, (_, r) in enumerate(rows)
        ]
    )


def example_of(content: Content, observed: Observed | None) -> Example:
    evidence = _composed(content.evidence) or None
    return Example(_composed(content.input), _composed(content.output), (), evidence, {}, observed)


def _composed(text: str | None) -> str:
    """An accent that is stored apart from its letter would split the word, and lengthen it."""
    return unicodedata.normalize("NFC", text or "")


def _group(text: str | None) -> str:
    return " ".join(_composed(text).split())


def from_store(
    connection: Connection, scope: Scope, frame: FrameKind, settings: Settings
) -> Labels:
    """The latest requests that people labelled. The two frames are never pooled."""
    given = (_revisited if frame is FrameKind.REVISIT else _rated)(connection, scope)
    found = sorted(search.find_all(connection, list(given)[:STORED_LIMIT]), key=lambda e: e.id)
    traces, rows = rebuild(connection, found, settings), []
    for entry in found:
        if entry.id in traces and (content := Content.of(traces[entry.id])).output:
            example = example_of(content, Observed(traces[entry.id], entry.pattern, entry.cost))
            rows.append(Labelled(example, given[entry.id], _group(content.input) or entry.id))
    return Labels(rows, frame)


def _rated(connection: Connection, scope: Scope) -> dict[str, float]:
    rated = select(entries.c.id).filter_by(app=scope.app, environment=scope.environment, suite="")
    rated = rated.where(entries.c.satisfied.is_not(None)).order_by(entries.c.time.desc())
    histories = load_feedback(connection, list(connection.scalars(rated.limit(STORED_LIMIT))))
    return {
        trace_id: each.feedback.level
        for trace_id, history in histories.items()
        for each in sorted(history, key=lambda each: each.time)
        if each.feedback.scorer is None
    }


def _revisited(connection: Connection, scope: Scope) -> dict[str, float]:
    given: dict[str, float] = {}
    for revisit in revisits.search(connection, 50, app=scope.app, environment=scope.environment):
        responses = Responses.load(connection, revisit)
        for label in filter(None, map(responses.counted, responses.items)):
            given.setdefault(label.trace_id, float(label.verdict == "pass"))
    return given

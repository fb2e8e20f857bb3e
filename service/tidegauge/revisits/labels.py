"""Who was given which item, what they said of exactly which content, and which verdict counts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator
from sqlalchemy import Column, Connection, Integer, Table, Text, delete, select

from tidegauge.clock import MINUTE
from tidegauge.config import Settings
from tidegauge.config.section import Lowered
from tidegauge.errors import ConflictError, InputError
from tidegauge.ingest.rebuild import contents, traces_by_id
from tidegauge.ledger.spellings import as_stored
from tidegauge.revisits.reviewers import person
from tidegauge.revisits.revisit import Item, Revisit, items_of
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.store.stamps import Subject, Topic, renew
from tidegauge.traces import fields
from tidegauge.traces.intake import Stored
from tidegauge.traces.masking import Masker
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Layer
from tidegauge.wording import moment

_HELD = 30 * MINUTE  # An item that was opened and left goes to someone else after this.
RESPONDENT = "respondent"  # The labeller of a user's own answer.
SECOND_OPINION = (
    "an item had gone to someone else: the label is kept as a second opinion, and theirs counts"
)

Verdict = Literal["pass", "fail", "unsure"]


class Given(BaseModel):
    """`content` is the digest of what was labelled, where the labeller knows it."""

    model_config = ConfigDict(frozen=True)

    trace_id: fields.Id
    verdict: Annotated[Verdict, Lowered]
    layer: Annotated[Layer | None, BeforeValidator(lambda layer: layer or None)] = None
    labeller: fields.Name
    labeller_kind: Annotated[Literal["human", "model"], Lowered]
    comment: fields.Text | None = None
    content: str | None = None

    @model_validator(mode="after")
    def _blames_only_a_failure(self) -> Self:
        if self.layer and self.verdict == "pass":
            raise ValueError("layer: a request that passes has no failing layer")
        return self


@dataclass(frozen=True)
class Label:
    """Until it has a verdict, it only says that the item was assigned. `turn` orders those."""

    trace_id: str
    revisit: str
    labeller: str
    labeller_kind: str
    turn: int
    at: datetime
    verdict: str | None = None
    layer: str | None = None
    comment: str | None = None
    content: str | None = None


labels = Table(
    "labels",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("revisit", Key, primary_key=True, index=True),
    Column("labeller", Key, primary_key=True),
    Column("labeller_kind", Key, primary_key=True),
    Column("turn", Integer, nullable=False),
    Column("at", Instant, nullable=False),
    Column("verdict", Text),
    Column("layer", Text),
    Column("comment", Json),
    Column("content", Text),
)


def load(connection: Connection, **columns: str) -> defaultdict[str, list[Label]]:
    """By trace, in order of assignment."""
    found = defaultdict(list)
    for row in connection.execute(select(labels).filter_by(**columns).order_by(labels.c.turn)):
        found[row.trace_id].append(Label(*row))
    return found


def by_people(given: Sequence[Label]) -> list[Label]:
    """The human verdicts. The first is the one that counts."""
    return [label for label in given if label.labeller_kind == "human" and label.verdict]


def own(given: Sequence[Label], name: str, kind: str = "human") -> Label | None:
    """An old database may hold one under each of two spellings, and then the spelling decides."""
    same = [e for e in given if e.labeller_kind == kind and person(e.labeller) == person(name)]
    return min(same, key=lambda each: each.labeller != name, default=None)


def wants(item: Item, given: Sequence[Label], name: str) -> bool:
    """Whether this reviewer holds the item, or it has room for them."""
    if held := own(given, name):
        return held.verdict is None
    return len({person(e.labeller) for e in given if e.labeller_kind == "human"}) < 1 + item.twice


def has_lapsed(label: Label, now: datetime) -> bool:
    return label.verdict is None and label.at < now - _HELD


def users_answer(connection: Connection, revisit: Revisit, item: Item) -> Label | None:
    given = load(connection, revisit=revisit.id, trace_id=item.trace_id, labeller=RESPONDENT)
    return next(iter(by_people(given[item.trace_id])), None)


def record(
    connection: Connection,
    revisit: Revisit,
    given: Sequence[Given],
    settings: Settings,
    now: datetime,
    warn: Callable[[str], None],
) -> list[Stored | InputError]:
    """A labeller's later verdict corrects their earlier one, and keeps its turn and its comment."""
    refuse_if_closed(revisit, now)
    stored_as = as_stored(connection, (each.trace_id for each in given))
    given = [each.model_copy(update={"trace_id": stored_as[each.trace_id]}) for each in given]
    drawn = {item.trace_id for item in items_of(connection, revisit.id, lock=True)}
    shown = contents(connection, sorted(drawn & {each.trace_id for each in given}), settings)
    known = load(connection, revisit=revisit.id)
    results: list[Stored | InputError] = []
    written: dict[tuple[str, ...], Label] = {}
    for each in given:
        content = shown.get(each.trace_id)
        if each.trace_id not in drawn:
            detail = f"trace_id: {each.trace_id!r} was not drawn in this revisit"
            results.append(InputError(detail, "not_drawn"))
        elif each.content and (content is None or each.content != content.digest):
            detail = "content: the request is no longer what was labelled"
            results.append(InputError(detail, "changed_content"))
        else:
            others = known[each.trace_id]
            before = _turn(others, each.trace_id, revisit, each.labeller, each.labeller_kind, now)
            kinds = {other.labeller_kind for other in others}
            if before not in others and each.labeller_kind == "human" and "human" in kinds:
                warn(SECOND_OPINION)
            if before.verdict not in (None, each.verdict):
                warn(f"a label replaced the earlier verdict of {before.labeller!r}")
            label = replace(
                before,
                verdict=each.verdict,
                layer=each.layer,
                comment=Masker(settings.mask).value(each.comment) or before.comment,
                content=content.digest if content else None,
            )
            results.append(Stored(each.trace_id, duplicate=label == before))
            others[:] = [*(other for other in others if other != before), label]
            written[astuple(label)[:4]] = label if label == before else replace(label, at=now)
    upsert_rows(connection, labels, [astuple(label) for label in written.values()])
    renew(connection, [Subject(Topic.LABELS, revisit.app)])
    return results


def record_answer(
    connection: Connection, revisit: Revisit, item: Item, verdict: str, digest: str, now: datetime
) -> Label:
    """A user's first answer is final, and takes the turn before any of the staff's."""
    refuse_if_closed(revisit, now)
    items_of(connection, revisit.id, lock=True)
    if earlier := users_answer(connection, revisit, item):
        return earlier
    label = Label(item.trace_id, revisit.id, RESPONDENT, "human", 0, now, verdict, content=digest)
    upsert_rows(connection, labels, [astuple(label)])
    renew(connection, [Subject(Topic.LABELS, revisit.app)])
    return label


def assign(
    connection: Connection, revisit: Revisit, labeller: str, settings: Settings, now: datetime
) -> tuple[Item, Trace] | None:
    """The item that a reviewer has open, or else the next that wants them."""
    refuse_if_closed(revisit, now)
    drawn = items_of(connection, revisit.id, lock=True)
    lapsed = labels.c.revisit == revisit.id, labels.c.verdict.is_(None), labels.c.at < now - _HELD
    connection.execute(delete(labels).where(*lapsed))
    known, name = load(connection, revisit=revisit.id), _staff(labeller, revisit)
    wanting = [item for item in drawn if wants(item, known[item.trace_id], name)]
    for item in sorted(wanting, key=lambda item: own(known[item.trace_id], name) is None):
        if found := traces_by_id(connection, [item.trace_id], settings):
            turn = _turn(known[item.trace_id], item.trace_id, revisit, name, "human", now)
            upsert_rows(connection, labels, [astuple(turn)])
            return item, found[item.trace_id]
    return None


def _turn(
    others: Sequence[Label], trace_id: str, revisit: Revisit, who: str, kind: str, now: datetime
) -> Label:
    who, last = _staff(who, revisit), max((each.turn for each in others), default=0)
    return own(others, who, kind) or Label(trace_id, revisit.id, who, kind, last + 1, now)


def _staff(name: str, revisit: Revisit) -> str:
    """Only a user's link speaks for that user."""
    is_reserved = revisit.respondent == "user" and person(name) == RESPONDENT
    return f"{name} (by staff)" if is_reserved else name


def refuse_if_closed(revisit: Revisit, now: datetime) -> None:
    if now > revisit.deadline:
        raise ConflictError(f"this revisit closed at {moment(revisit.deadline)}", "revisit_closed")

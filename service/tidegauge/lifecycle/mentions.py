"""Where an erased trace or user is named in rows that are not its own."""

import html
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import orjson
from msgspec import structs
from sqlalchemy import ColumnElement, Connection, Text, delete, or_, select, type_coerce, update

from tidegauge.alerts.alert import ALERT, alerts, save
from tidegauge.ingest.breaches import breaches
from tidegauge.ingest.receipts import receipts
from tidegauge.ingest.rejections import rejections
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.rows import entries
from tidegauge.outbox.queue import outbox
from tidegauge.traces.assessment import Finding
from tidegauge.vocabulary import Reason

_NOBODY = "(erased)"


def forget_traces(connection: Connection, trace_ids: Sequence[str]) -> None:
    _in_receipts(connection, trace_ids)
    _in_alerts(connection, trace_ids)
    _in_messages(connection, trace_ids)
    forget_rejections(connection, trace_ids)


def forget_rejections(connection: Connection, names: Sequence[str]) -> None:
    spelled = [each for name in names for each in (repr(name), f"the id {name} ")]
    connection.execute(delete(rejections).where(_holds(rejections.c.detail, spelled)))


def _in_receipts(connection: Connection, trace_ids: Sequence[str]) -> None:
    """A second receipt is still one, but its evidence no longer says whose the first was."""
    first = update(receipts).where(receipts.c.trace_id.in_(trace_ids))
    if not connection.execute(first.values(trace_id=_NOBODY)).rowcount:
        return
    endings = [f" in {trace_id}" for trace_id in trace_ids]

    def unnamed(finding: Finding) -> Finding:
        for ending in endings if finding.reason is Reason.SECOND_RECEIPT else ():
            if finding.evidence.endswith(ending):
                return replace(finding, evidence=f"{finding.evidence[: -len(ending)]} in {_NOBODY}")
        return finding

    naming = select(entries.c.id).join(breaches, breaches.c.trace_id == entries.c.id)
    naming = naming.where(_holds(entries.c.findings, endings))
    ledger = Ledger(connection, connection.scalars(naming).all())
    for entry in map(ledger.get, ledger.stored_ids):
        ledger.put(structs.replace(entry, findings=tuple(map(unnamed, entry.findings or ()))))
    ledger.write()


def _in_alerts(connection: Connection, trace_ids: Sequence[str]) -> None:
    naming = select(alerts.c.alert).where(_holds(alerts.c.alert, trace_ids))
    for alert in map(ALERT.validate_python, connection.scalars(naming.with_for_update()).all()):
        save(connection, replace(alert, examples=[e for e in alert.examples if e not in trace_ids]))


def _in_messages(connection: Connection, trace_ids: Sequence[str]) -> None:
    """An alert that waits for its receiver is still delivered, with its other examples."""
    spellings = [*trace_ids, *(html.escape(each, quote=False) for each in trace_ids)]
    naming = select(outbox).where(_holds(outbox.c.body, spellings)).with_for_update()
    for row in connection.execute(naming).all():
        message = update(outbox).filter_by(receiver=row.receiver, subject=row.subject, id=row.id)
        connection.execute(message.values(body=_without(spellings, row.body)))


def _without(ids: Collection[str], part: Any, key: str = "") -> Any:
    """A webhook lists them under `examples`, and the other receivers on a last line of text."""
    if isinstance(part, dict):
        return {name: _without(ids, each, name) for name, each in part.items()}
    if isinstance(part, list):
        return [_without(ids, each) for each in part if not (key == "examples" and each in ids)]
    if not (isinstance(part, str) and "\nTraces: " in f"\n{part}"):
        return part
    before, _, listed = f"\n{part}".rpartition("\nTraces: ")
    listed = f", {listed}, "
    for each in ids:
        listed = listed.replace(f", {each}, ", f", {_NOBODY}, ")
    return f"{before}\nTraces: {listed[2:-2]}"[1:]


def _holds(column: ColumnElement[Any], texts: Sequence[str]) -> ColumnElement[bool]:
    """Whether a column of JSON has any of the texts within a string."""
    spelled = {orjson.dumps(text).decode()[1:-1] for text in texts}
    return or_(*(type_coerce(column, Text).contains(each, autoescape=True) for each in spelled))

"""Handing items to reviewers and taking their labels, each in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

from sqlalchemy import Connection

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import ConflictError, InputError
from tidegauge.files.records import Record
from tidegauge.ingest.rebuild import contents
from tidegauge.revisits import labels, reviewers
from tidegauge.revisits.invitations import GoneError, refuse_if_dead
from tidegauge.revisits.revisit import Item, Revisit, find, items_of
from tidegauge.revisits.spreadsheets import read_sheet
from tidegauge.store.database import Database
from tidegauge.traces.intake import Batch, Intake, Stored
from tidegauge.traces.trace import Trace


@dataclass(frozen=True)
class Labelling:
    database: Database
    settings: Settings
    clock: Clock

    def take_name(self, revisit_id: str, name: str, browser: str | None) -> None:
        def take(connection: Connection) -> None:
            items_of(connection, find(connection, revisit_id).id, lock=True)
            reviewers.take(connection, revisit_id, name, browser, self.clock())

        self.database.transact(take)

    def answer(self, revisit: Revisit, item: Item, verdict: str) -> bool:
        """Take a user's own answer. False if they gave another before, which stands."""

        def write(db: Connection) -> labels.Label:
            refuse_if_dead(revisit, item, self.clock(), ConflictError)
            content = contents(db, [item.trace_id], self.settings).get(item.trace_id)
            if content is None:
                raise GoneError
            return labels.record_answer(db, revisit, item, verdict, content.digest, self.clock())

        return self.database.transact(write).verdict == verdict

    def next_for(self, revisit_id: str, labeller: str) -> tuple[Item, Trace] | None:
        def assign(connection: Connection) -> tuple[Item, Trace] | None:
            revisit = find(connection, revisit_id)
            return labels.assign(connection, revisit, labeller, self.settings, self.clock())

        return self.database.transact(assign)

    def label(self, revisit_id: str, records: Sequence[Record]) -> Intake:
        batch = Batch(records, lambda item, _warn: labels.Given.model_validate(item))
        warnings: list[str] = []

        def write(db: Connection) -> list[Stored | InputError]:
            revisit, now = find(db, revisit_id), self.clock()
            return labels.record(db, revisit, batch.items, self.settings, now, warnings.append)

        intake = batch.finish(self.database.transact(write))
        for warning in warnings:
            intake.warn(warning)
        if any(each.labeller_kind == "model" for each in batch.items):
            intake.warn("a model's labels are kept, but count in no revisit's rates")
        return intake

    def label_from_sheet(
        self, revisit_id: str, stream: BinaryIO, labeller: str | None, kind: str | None
    ) -> Intake:
        with self.database.read() as connection:
            drawn = items_of(connection, find(connection, revisit_id).id)
        records = read_sheet(stream, drawn, {"labeller": labeller, "labeller_kind": kind})
        intake = self.label(revisit_id, records)
        intake.rejected = [
            replace(each, error=f"line {records[each.index].line}: {each.error}")
            for each in intake.rejected
        ]
        return intake

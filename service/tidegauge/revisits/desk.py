"""Handing items to reviewers and taking their labels, each in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

from sqlalchemy import Connection

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.files.records import Record
from tidegauge.revisits import labels
from tidegauge.revisits.revisit import Item, find, items_of
from tidegauge.revisits.sheets import read_sheet
from tidegauge.store.database import Database
from tidegauge.traces.intake import Batch, Intake
from tidegauge.traces.trace import Trace


@dataclass(frozen=True)
class Desk:
    database: Database
    settings: Settings
    clock: Clock

    def next_for(self, revisit_id: str, labeller: str) -> tuple[Item, Trace] | None:
        def assign(connection: Connection) -> tuple[Item, Trace] | None:
            revisit = find(connection, revisit_id)
            return labels.assign(connection, revisit, labeller, self.settings, self.clock())

        return self.database.transact(assign)

    def label(self, revisit_id: str, records: Sequence[Record]) -> Intake:
        batch = Batch(records, lambda item, _warn: labels.Given.model_validate(item))
        results = self.database.transact(
            lambda connection: labels.record(
                connection, find(connection, revisit_id), batch.items, self.settings, self.clock()
            )
        )
        intake = batch.finish(results)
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

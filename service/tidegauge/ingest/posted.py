"""All that can be made of native traces without the database."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial

import orjson
from msgspec import Struct

from tidegauge.config import Settings
from tidegauge.files.records import Record
from tidegauge.ingest.checking import Checked, PassOn
from tidegauge.ledger.entry import Entry
from tidegauge.traces.fields import refuse_future
from tidegauge.traces.intake import Batch, storable
from tidegauge.traces.masking import Masker
from tidegauge.traces.native import read_trace
from tidegauge.traces.packing import Encoding, Fragment, pack
from tidegauge.traces.trace import Trace, new_id


class Posted(Struct):
    """A native trace, as it was read or once it is checked."""

    id: str
    time: datetime
    packed: bytes
    content: Trace | Checked

    @property
    def subject(self) -> Trace | Entry:
        """What says whose it is."""
        return self.content.entry if isinstance(self.content, Checked) else self.content

    @property
    def fragment(self) -> Fragment:
        return Fragment(self.id, 0, Encoding.NATIVE, self.packed)

    @property
    def to_check(self) -> Trace | None:
        return None if isinstance(self.content, Checked) else self.content

    def keep(self, checked: Checked) -> None:
        self.content = checked


def read_posted(
    item: object, warn: Callable[[str], None], now: datetime, settings: Settings
) -> Posted:
    item = Masker(settings.mask).item(storable(item))
    trace, unknown = read_trace(item, new_id(), now, settings)
    refuse_future(trace.time, now)
    if error := settings.retention.refusal(trace.time, now):
        raise error
    for name in unknown:
        field = re.sub(r"\.\d+\.", "[].", name)[:80]
        warn(f"unknown field {field!r} was kept under attributes")
    return Posted(trace.id, trace.time, pack(orjson.dumps(item)), trace)


def read_batch(
    records: Iterable[Record], now: datetime, settings: Settings, pass_on: PassOn
) -> Batch[Posted]:
    batch = Batch(records, partial(read_posted, now=now, settings=settings))
    pass_on(batch.items)
    return batch

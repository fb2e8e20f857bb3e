"""Reading stored traces back from their fragments."""

from collections.abc import Sequence

import orjson
from sqlalchemy import Connection

from tidegauge.config import Settings
from tidegauge.ingest.native import read_trace
from tidegauge.traces import fragments
from tidegauge.traces.entry import Entry
from tidegauge.traces.trace import Trace


def rebuild(
    connection: Connection, wanted: Sequence[Entry], settings: Settings
) -> dict[str, Trace]:
    """The traces by id, less any whose content is gone."""
    stored = fragments.load(connection, [entry.id for entry in wanted])
    return {
        entry.id: read_trace(orjson.loads(stored[entry.id][0].unpack()), entry.id, entry.time)[0]
        for entry in wanted
        if entry.id in stored and entry.time
    }

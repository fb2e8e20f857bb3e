"""Reading stored traces back from their fragments."""

from collections.abc import Sequence
from dataclasses import replace

import orjson
from sqlalchemy import Connection

from tidegauge.attribution.outcome import final_text
from tidegauge.config import Settings
from tidegauge.ledger import fragments, search
from tidegauge.ledger.entry import Entry
from tidegauge.otlp.request import read_request
from tidegauge.otlp.wire import Piece, reopen
from tidegauge.traces.content import Content
from tidegauge.traces.native import read_trace
from tidegauge.traces.packing import Encoding, Fragment
from tidegauge.traces.trace import Trace


def rebuild(
    connection: Connection, wanted: Sequence[Entry], settings: Settings
) -> dict[str, Trace]:
    """The traces by id, less any whose content is gone."""
    stored = fragments.load(connection, [entry.id for entry in wanted])
    traces = {}
    for entry in wanted:
        if not (kept := stored.get(entry.id)) or entry.time is None:
            continue
        if kept[0].encoding is Encoding.NATIVE:
            sent = orjson.loads(kept[0].unpack())
            traces[entry.id] = read_trace(sent, entry.id, entry.time, settings)[0]
        elif request := read_request(entry.id, pieces_of(kept), settings):
            trace = replace(
                request.trace,
                app=entry.app,
                environment=entry.environment,
                segment=entry.segment or None,
                version=entry.version or None,
            )
            # Few libraries record what the user was shown, so the model's last words stand for it.
            traces[entry.id] = trace if trace.error else replace(trace, output=final_text(trace))
    return traces


def traces_by_id(
    connection: Connection, ids: Sequence[str], settings: Settings
) -> dict[str, Trace]:
    return rebuild(connection, search.find_all(connection, ids), settings)


def contents(connection: Connection, ids: Sequence[str], settings: Settings) -> dict[str, Content]:
    return {key: Content.of(t) for key, t in traces_by_id(connection, ids, settings).items()}


def pieces_of(stored: Sequence[Fragment]) -> list[Piece]:
    return [piece for fragment in stored for piece in reopen(fragment.encoding, fragment.unpack())]

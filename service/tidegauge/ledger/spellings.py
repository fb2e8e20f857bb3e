"""OTLP's ids are hex, and are stored in lower case. A native id is whatever its sender wrote."""

import re
from collections.abc import Iterable

from sqlalchemy import Connection, select

from tidegauge.ledger.entry import State
from tidegauge.ledger.rows import entries
from tidegauge.ledger.tombstones import Erased
from tidegauge.store.bulk import chunks

_HEX = re.compile(r"[0-9a-fA-F]{32}")


def as_stored(connection: Connection, trace_ids: Iterable[str]) -> dict[str, str]:
    """Each id as its trace is stored. A native trace with that very id comes first."""
    spelled = {each: each for each in trace_ids}
    lowered = {each: each.lower() for each in spelled if _HEX.fullmatch(each)}
    lowered = {given: lower for given, lower in lowered.items() if given != lower}
    if not lowered:
        return spelled
    c, is_otlp = entries.c, dict[str, bool]()
    for chunk in chunks([*lowered, *lowered.values()]):
        query = select(c.id, c.spans.is_not(None)).where(c.id.in_(chunk), c.state != State.AWAITED)
        is_otlp.update((key, bool(has_spans)) for key, has_spans in connection.execute(query))
    erased = Erased(connection).among("trace", lowered.values())
    return spelled | {
        given: lower
        for given, lower in lowered.items()
        if given not in is_otlp and (is_otlp.get(lower) or lower in erased)
    }

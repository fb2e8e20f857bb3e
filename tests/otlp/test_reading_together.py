from pathlib import Path

from tidegauge.config import Settings
from tidegauge.otlp import request
from tidegauge.otlp.request import read_each, read_request
from tidegauge.otlp.wire import reopen
from tidegauge.traces.packing import Encoding
from tidegauge.traces.trace import IGNORED_FIELDS

SETTINGS = Settings()
PIECES = [
    piece
    for path in sorted(Path(__file__).parent.glob("*captures/*.pb"))
    if ".logs." not in path.name
    for piece in reopen(Encoding.SPANS, path.read_bytes())
]


def test_traces_read_together_are_as_if_each_were_read_alone():
    assert len(PIECES) > 100
    alone = [read_request(piece.trace_id, [piece], SETTINGS) for piece in PIECES]
    assert read_each(PIECES, SETTINGS) == alone


def test_a_fault_in_reading_one_trace_costs_the_others_nothing(monkeypatch):
    some, tree = PIECES[:3], request.tree_of
    first, _, last = read_each(some, SETTINGS)
    monkeypatch.setattr(request, "tree_of", lambda p: 1 / 0 if p[0] is some[1] else tree(p))
    before, spoiled, after = read_each(some, SETTINGS)
    assert (before, after) == (first, last)
    assert IGNORED_FIELDS in spoiled.trace.attributes

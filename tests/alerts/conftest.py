import pickle
from dataclasses import replace

import pytest

from tidegauge.attribution.assess import assess


@pytest.fixture(autouse=True)
def _alike_traces_are_assessed_once(monkeypatch):
    """A simulated history is a few requests, thousands of times over, and assessing is pure."""
    known = {}

    def once(trace, settings, receipts=None):
        if receipts:  # These name the trace that was first with a key.
            return assess(trace, settings, receipts)
        key = settings.for_checks, pickle.dumps(replace(trace, id=None, time=trace.day))
        if key not in known:
            known[key] = assess(trace, settings)
        return known[key]

    monkeypatch.setattr("tidegauge.ingest.checking.assess", once)

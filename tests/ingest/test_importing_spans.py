import base64
import gzip
import json

import pytest

from tests.support.command import cli
from tests.support.spans import TRACE_ID, llm, request, span


@pytest.fixture
def load(lite, tmp_path):
    def load(*items, pack=bytes, indent=None):
        file = tmp_path / "saved"
        file.write_bytes(pack("\n".join(json.dumps(i, indent=indent) for i in items).encode()))
        return json.loads(cli("import", file, "--json", "--database", lite.url).stdout)

    return load


def as_tempo_has_it(item):
    ids = ("traceId", "spanId", "parentSpanId")
    return item | {name: base64.b64encode(bytes.fromhex(item[name])).decode() for name in ids}


def test_a_trace_spread_over_lines_counts_once_however_often_it_is_imported(lite, load):
    lines = request(span(1)), {"resourceMetrics": []}, request(llm())
    first, again = load(*lines, pack=gzip.compress), load(*lines)
    assert (first["accepted"], first["traces"], len(first["warnings"])) == (2, 1, 1)
    assert (again["accepted"], again["duplicates"], again["rejected"]) == (0, 2, [])
    assert lite.trace(TRACE_ID)["outcome"] == "answered"


@pytest.mark.parametrize("scopes", ["scopeSpans", "instrumentationLibrarySpans"])
@pytest.mark.parametrize(
    "wrap", [lambda r: {"batches": r}, lambda r: {"trace": {"resourceSpans": r}}]
)
def test_tempos_trace_is_assessed_at_the_end_though_it_has_no_root(lite, load, scopes, wrap):
    saved = wrap([{scopes: [{"spans": [as_tempo_has_it(llm())]}]}])
    assert load(saved, indent=2)["accepted"] == 1
    assert lite.trace(TRACE_ID)["outcome"] == "answered"


def test_saved_logs_are_read(load):
    record = {"traceId": TRACE_ID, "eventName": "gen_ai.choice"}
    assert load({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})["accepted"] == 1


def test_a_bad_line_or_span_is_named_and_costs_the_rest_nothing(load):
    result = load(request(span(1), llm(), span(4, spanId="no")), {"app": "desk"})
    assert (result["accepted"], [each["line"] for each in result["rejected"]]) == (2, [1, 2])

from dataclasses import replace

import pytest

from tests.support.receiver import misbehaving, receiving
from tests.support.samples import ANSWER, QUESTION
from tests.support.spans import export, llm, retriever, span
from tidegauge.errors import UnavailableError
from tidegauge.ingest.runs import Result, RunRequest
from tidegauge.running.book import DatabaseBook
from tidegauge.running.calls import Caller
from tidegauge.running.runner import settled, verdict_of
from tidegauge.running.sender import Sender
from tidegauge.running.targets import UrlTarget
from tidegauge.views.runs import Call

CALL = Call("hotel", "00-1-1-01", QUESTION, None, None)


def asked(url, timeout=30):
    [result] = Caller(UrlTarget(url), 1, timeout).results([CALL], lambda: False)
    return result.trace


@pytest.mark.parametrize(
    ("status", "body", "field", "text"),
    [
        (200, "750", "output", "750"),
        (200, 750, "output", "750"),
        (201, {"output": "750", "input": None}, "input", QUESTION),
        (200, {"id": 1, "answer": "750"}, "error", "it has: id, answer"),
        (200, "x" * 3_000_000, "error", "over 2 MiB"),
        (503, "busy", "error", '503 Service Unavailable: "busy"'),
        (307, "", "error", "307"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_reply_is_text_or_fields_or_a_failure_with_its_cause(status, body, field, text):
    with receiving(lambda _: (status, body)) as app:
        assert text in asked(app.url)[field]


def test_a_reply_that_drips_meets_the_deadline():
    with misbehaving("slow body") as url:
        assert "did not answer in 0.2 s" in asked(url, 0.2)["error"]


def test_results_outlast_a_short_outage_and_a_long_one_is_an_error(monkeypatch):
    monkeypatch.setattr("tidegauge.running.sender._WAITS", (0, 0))
    recorded, outages = [], [UnavailableError()] * 2

    def record(batch):
        if outages:
            raise outages.pop()
        recorded.append(len(batch))

    large = Result("", {"output": "x" * 1_500_000})
    with Sender(record) as sender:
        sender.add(large)
        sender.add(large)
    assert recorded == [1, 1]
    outages += [UnavailableError()] * 3
    with pytest.raises(UnavailableError), Sender(record) as sender:
        sender.add(large)


def test_the_verdict_waits_for_the_last_batch_of_spans(lite, monkeypatch):
    book = DatabaseBook("desk", "hotels", lite.runtime.database, lite.runtime.settings, lite.clock)
    case = {"case": "hotel", "input": QUESTION, "expected": {"sources": "hotel-policy"}}
    started = replace(book.start(RunRequest(version="1", cases=[case])), instrumented=True)
    [call] = started.calls
    book.record(started.run, [Result(call.traceparent, {"output": ANSWER})])
    early = verdict_of("desk", "hotels", book.result(started.run), interrupted=False)
    _, trace_id, parent, _ = call.traceparent.split("-")
    own = {"traceId": trace_id}
    batches = [[], [retriever(**own)], [], [llm(**own), span(1, parentSpanId=parent, **own)], []]
    monkeypatch.setattr("tidegauge.running.runner._POLL", 0)

    def before_each_poll():
        export(lite, *batches.pop(0))

    result = settled(book, started, 60, before_each_poll)
    late = verdict_of("desk", "hotels", result, interrupted=False)
    assert (early.decision, late.decision, late.spans, batches) == ("inconclusive", "pass", 3, [])

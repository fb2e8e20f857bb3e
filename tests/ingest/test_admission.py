from tests.support.samples import answer
from tests.support.spans import TRACE_ID, export, llm, span
from tidegauge.server.workshop import SMALL_BODY


def test_names_past_a_limit_are_refused_until_old_ones_are_forgotten(start, database_url, clock):
    service = start(database_url, limits={"apps": 2, "segments": 2})
    sent = [answer(segment=name) for name in "abca"] + [answer(app=name) for name in "xyx"]
    rejected = service.post("traces", sent)["rejected"]
    assert [(r["index"], r["code"]) for r in rejected] == [
        (2, "too_many_segments"),
        (5, "too_many_apps"),
    ]
    assert "limits.segments" in rejected[0]["error"]
    export(service, span(1, None, {"tidegauge.segment": "d"}), llm())
    assert service.trace(TRACE_ID)["segment"] == "_other"
    clock.advance(days=16)
    service.run("compact")
    assert service.send(answer(segment="c"))["accepted"] == 1


def test_an_app_past_the_limit_is_checked_alike_in_a_small_export_and_a_large(start, sqlite_url):
    own = {"checks": {"no_dots": {"layer": "generation", "must_not_match": "[.]"}}}
    service = start(sqlite_url, limits={"apps": 1}, apps={"late": own})
    service.send(answer())
    shown = []
    for key, size in (("a" * 32, 0), ("b" * 32, SMALL_BODY)):
        spans = span(1, None, {"padding": "x" * size}, traceId=key), llm(traceId=key)
        export(service, *spans, service="late")
        shown.append([service.trace(key)[name] for name in ("app", "outcome", "first_failure")])
    assert shown == [["_other", "answered", None]] * 2

from tests.support.samples import answer
from tests.support.spans import TRACE_ID, export, llm, span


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

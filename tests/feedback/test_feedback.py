import pytest

from tests.support.samples import answer, counts, generation


def test_satisfaction_is_of_respondents_and_its_worst_case_of_everyone(service):
    ids = service.send(*[answer() for _ in range(100)])["ids"]
    service.post("feedback", [{"trace_id": ids[n], "value": n < 17} for n in range(20)])
    reading = service.get("rates", app="desk", frame="feedback")
    satisfaction, response = reading["rates"]["satisfaction"], reading["rates"]["response"]
    assert (satisfaction["value"], counts(satisfaction)) == (0.85, (17, 20))
    assert (satisfaction["worst_case"], satisfaction["low"]) == ([0.17, 0.97], None)
    assert response["value"] == 0.2
    assert not reading["frame"]["gate_eligible"]


def test_a_rating_waits_for_its_trace_and_counts_in_the_window_of_the_request(service):
    service.post("feedback", {"trace_id": "late", "value": "up"})
    assert service.get("rates", app="desk", frame="feedback")["frame"]["unmatched"] == 1
    service.send(answer(id="late", time=service.clock.ago(hours=3)))
    assert counts(service.rates(frame="feedback")["satisfaction"]) == (0, 0)
    reading = service.get("rates", app="desk", frame="feedback", window="4h")
    assert counts(reading["rates"]["satisfaction"]) == (1, 1)
    assert reading["frame"]["unmatched"] == 0


def test_a_request_counts_once_by_its_latest_rating(service):
    service.send(answer(id="a"))
    for value, minutes in [("up", 5), ("down", 1), ("up", 3)]:
        time = service.clock.ago(minutes=minutes)
        service.post("feedback", {"trace_id": "a", "value": value, "user": "u", "time": time})
    assert counts(service.rates(frame="feedback")["satisfaction"]) == (0, 1)


@pytest.mark.parametrize(
    ("given", "satisfied"),
    [
        ({"value": "Up"}, 1),
        ({"value": 0}, 0),
        ({"value": 4, "scale": [1, 5]}, 1),
        ({"value": 3, "scale": [1, 5]}, 0),
        ({"value": 7, "scale": [0, 10]}, 0),
    ],
)
def test_the_top_quarter_of_a_scale_is_satisfied(lite, given, satisfied):
    lite.send(answer(id="a"))
    lite.post("feedback", {"trace_id": "a", **given})
    assert counts(lite.rates(frame="feedback")["satisfaction"]) == (satisfied, 1)


@pytest.mark.parametrize("given", [{"value": 4}, {"value": 6, "scale": [1, 5]}])
def test_a_number_that_its_scale_does_not_explain_is_refused(lite, given):
    reply = lite.http.post("/api/v1/feedback", json={"trace_id": "a", **given})
    assert reply.status_code == 422
    assert "scale" in reply.json()["detail"]


def test_a_models_score_is_in_the_judge_frame_and_nowhere_else(service):
    service.send(answer(id="a", steps=[generation(status="fail", checked_by="model")]))
    service.post("feedback", {"trace_id": "a", "value": 1, "source": "model", "name": "tone"})
    tone = service.rates(frame="judge", judge="external:tone")["pass"]
    assert (counts(tone), tone["low"]) == ((1, 1), None)
    assert counts(service.rates(frame="judge", judge="external:generation")["pass"]) == (0, 1)
    assert counts(service.rates(frame="feedback")["satisfaction"]) == (0, 0)
    assert counts(service.rates()["failure.generation"]) == (0, 1)

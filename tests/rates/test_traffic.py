import pytest

from tests.support.samples import answer, counts, error, generation
from tidegauge.rates.definitions import RATES


def test_no_data_is_undefined_and_every_rate_is_present(service):
    rates = service.rates()
    assert rates.keys() == RATES.keys()
    assert {(r["value"], r["low"], r["high"]) for r in rates.values()} == {(None, None, None)}


def test_requests_are_weighted_by_their_sample_rate(service):
    service.send(*[error(sample_rate=1)] * 10, *[answer(sample_rate=0.1)] * 99)
    rate = service.rates()["error"]
    assert (rate["value"], counts(rate)) == (pytest.approx(0.01), (10, 109))
    assert rate["low"] < 0.01 < rate["high"] < 0.03


def test_the_settings_give_a_sample_rate_to_senders_that_state_none(start, sqlite_url):
    service = start(sqlite_url, apps={"desk": {"sample_rate": 0.25}})
    service.send(error(sample_rate=1), answer())
    reading = service.get("rates", app="desk")
    assert reading["rates"]["error"]["value"] == 0.2
    assert reading["frame"]["weights"] == {"settings": 1, "trace": 1}


def test_environments_are_never_pooled(service):
    service.send(error(environment="staging"))
    assert counts(service.rates()["error"]) == (1, 1)
    service.send(answer(environment="canary"))
    assert "canary, staging" in service.http.get("/api/v1/rates?app=desk").json()["detail"]
    service.send(answer())
    assert counts(service.rates()["error"]) == (0, 1)


def test_a_layer_that_was_never_decided_has_no_failure_rate(lite):
    lite.send({"app": "desk", "steps": [generation(None)]})
    rate = lite.rates()["failure.generation"]
    assert (rate["value"], counts(rate), rate["worst_case"]) == (None, (0, 1), [0, 1])


def test_windows_versions_and_segments_select_their_own_requests(service):
    ago = service.clock.ago
    service.send(
        error(version="1", segment="zh", time=ago(days=2)),
        error(version="1", segment="en", time=ago(minutes=30)),
        answer(version="2", segment="zh"),
    )
    assert counts(service.rates(window="1m")["error"]) == (0, 1)
    assert counts(service.rates(window="7d")["error"]) == (2, 3)
    assert counts(service.rates(window="7d", version="1")["error"]) == (2, 2)
    assert counts(service.rates(window="7d", segment="zh")["error"]) == (1, 2)
    assert counts(service.rates(start=ago(days=3), end=ago(days=1))["error"]) == (1, 1)


def test_a_series_leaves_empty_steps_undefined(service):
    service.send(error(time=service.clock.ago(minutes=2)), answer())
    points = service.get("rates/series", app="desk", window="3m")["points"]
    assert [point["rates"]["error"]["value"] for point in points] == [1, None, 0]


def test_old_minutes_are_compacted_and_the_frame_gives_the_window_used(service):
    service.send(error(time="2026-08-01T10:20:00Z"), answer(time="2026-08-01T10:50:00Z"))
    service.run("compact")
    reading = service.get("rates", app="desk", start="2026-08-01T10:15Z", end="2026-08-01T10:25Z")
    assert reading["frame"]["start"] == "2026-08-01T10:00:00Z"
    assert counts(reading["rates"]["error"]) == (1, 2)


def test_latency_and_tokens_stand_beside_the_rates(service):
    service.send(*[answer(latency_ms=10 * n, input_tokens=n) for n in range(1, 101)])
    reading = service.get("rates", app="desk")
    assert reading["latency_ms"]["p90"] == pytest.approx(900, rel=0.025)
    assert reading["tokens"]["input"] == {"requests": 100, "total": 5050, "mean": 50.5}
    assert reading["tokens"]["output"]["total"] is None

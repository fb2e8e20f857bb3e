import subprocess

from tests.support.programs import program
from tests.support.samples import answer, cases, error, rag


def test_gauges_are_the_rates_with_their_counts_and_bounds(service):
    service.send(rag(), rag(), rag("It is 12 CNY."))
    rate = service.rates()["failure.generation"]
    labels = {"app": "desk", "frame": "traffic", "layer": "generation", "window": "1h"}
    parts = {"ratio": "value", "ratio_low": "low", "ratio_high": "high", "numerator": "numerator"}
    for gauge, field in parts.items():
        assert service.gauge(f"layer_failure_{gauge}", **labels) == [rate[field]]
    assert service.gauge("layer_requests", status="pass", **labels) == [2]


def test_what_is_undefined_is_absent(lite):
    lite.send(rag(time=lite.clock.ago(minutes=20)))
    assert lite.gauge("requests", window="5m") == [0]
    assert lite.gauge("outcome_ratio", window="5m") == []
    assert lite.gauge("layer_failure_ratio", layer="tool") == []
    assert lite.gauge("feedback_satisfaction_ratio") == []


def test_only_the_three_latest_versions_have_gauges(lite):
    lite.send(*[error(version=f"v{n}", time=lite.clock.ago(minutes=n)) for n in range(5)])
    shown = [n for n in range(5) if lite.gauge("version_failure_ratio", version=f"v{n}")]
    assert shown == [0, 1, 2]


def test_apps_past_the_limit_are_counted_under_one_name(lite, monkeypatch):
    monkeypatch.setattr("tidegauge.server.exporter.collector.APP_LIMIT", 2)
    lite.send(*[answer(app=f"app-{n}") for n in range(5)])
    assert lite.gauge("requests", window="1h") == [1, 1, 3]
    assert lite.gauge("requests", window="1h", app="_other") == [3]


def test_promtool_has_nothing_to_say_whatever_the_names(lite):
    name = 'a "quoted" \\ <b>应用</b>'
    lite.send(rag(id="a", app=name, version=name, latency_ms=5), *cases("travel_suite.jsonl"))
    lite.post("feedback", {"trace_id": "a", "value": 1, "source": "model", "name": name})
    scrape = lite.http.get("/metrics").content
    check = subprocess.run(
        [program("promtool"), "check", "metrics"], input=scrape, capture_output=True
    )
    assert (check.returncode, check.stdout, check.stderr) == (0, b"", b"")
    assert lite.gauge("shadow_judge_pass_ratio", app=name, window="5m") == [1]


def test_retired_apps_give_up_their_names_and_live_ones_do_not(lite, clock, monkeypatch):
    monkeypatch.setattr("tidegauge.server.exporter.collector.APP_LIMIT", 2)
    lite.send(*[answer(app=f"retired-{n}") for n in range(2)])
    clock.advance(days=30)
    lite.send(answer(app="today"))
    clock.advance(minutes=1)
    lite.send(*[answer(app=f"flood-{n}") for n in range(5)])
    assert lite.gauge("requests", window="1h", app="today") == [1]
    assert lite.gauge("requests", window="1h", app="_other") == [4]
    assert lite.gauge("last_trace_timestamp_seconds", app="retired-0") == []

"""Two services under one Prometheus: `desk` delivers its own alerts too, and the demo does not.

`desk` has the keys that Compose makes. The demo has none, and so answers anyone.
"""

import json
import math
import re
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx
import pytest

from tests.deploy.containers import ROOT, composed
from tests.deploy.stack import alertmanager, prometheus, substituted
from tests.support.history import broken_retriever
from tests.support.programs import eventually, program
from tests.support.service import serving
from tidegauge.demo.assistant import APP

VARIABLES = {"app": APP, "environment": "production", "__rate_interval": "1m"}


@pytest.fixture
def stack(tmp_path):
    program("prometheus")
    volumes, database = tmp_path / "volumes", str(tmp_path / "desk.db")
    composed("keys", volumes).run(TIDEGAUGE_DATABASE=database)
    service = composed("tidegauge", volumes)
    keys = {file.name: file.read_text() for file in service.mounts["/secrets/keys"].iterdir()}
    with alertmanager(tmp_path) as manager:
        settings = substituted("tidegauge.toml", tmp_path, {"alertmanager:9093": manager.address})
        env = service.env(TIDEGAUGE_DATABASE=database, TIDEGAUGE_CONFIG=str(settings))
        with serving(command=service.arguments, env=env) as desk, serving("demo") as demo:
            desk.http.headers["authorization"] = f"Bearer {keys['ingest']}"
            desk.send(*broken_retriever(datetime.now(UTC)))
            desk.http.headers["authorization"] = f"Bearer {keys['admin']}"
            eventually(lambda: manager.alerts(app="desk"))
            with prometheus(tmp_path, volumes, manager, [desk, demo]) as server:
                yield SimpleNamespace(desk=desk, demo=demo, manager=manager, prometheus=server)


def test_an_incident_pages_once_and_shows_on_the_dashboards(stack):
    """One test, so that parallel runs start the four programs once."""
    prometheus_is_let_in_by_its_key(stack)
    prometheus_scrapes_the_demo_and_sees_its_fault(stack)
    a_rule_pages_where_the_service_does_not(stack)
    the_services_own_alert_mutes_the_rules(stack)
    for path in sorted(ROOT.glob("dashboards/*.json")):
        every_query_has_a_result(stack, json.loads(path.read_text()))
    the_panels_show_the_fault(stack)
    an_outage_mutes_the_drift_of_its_app_alone(stack)


def prometheus_is_let_in_by_its_key(stack):
    assert httpx.get(f"{stack.desk.address}/metrics").status_code == 401
    up = f'up{{instance="127.0.0.1:{stack.desk.port}"}}'
    [scraped] = eventually(lambda: stack.prometheus.query(up))
    assert scraped["value"][1] == "1"


def prometheus_scrapes_the_demo_and_sees_its_fault(stack):
    signs = f'tidegauge_sign_ratio{{app="{APP}", window="1h"}}'
    samples = eventually(lambda: stack.prometheus.query(signs))
    scraped = {each["metric"]["layer"]: float(each["value"][1]) for each in samples}
    rate = stack.demo.rates(APP)["sign.off_topic"]
    assert scraped["retrieval"] == pytest.approx(rate["value"], abs=0.02)
    assert scraped["retrieval"] > 3 * scraped["selection"] > 0


def a_rule_pages_where_the_service_does_not(stack):
    [page] = eventually(lambda: stack.manager.paged(app=APP))
    assert page["labels"] == {
        "alertname": "TidegaugeDrift",
        "app": APP,
        "environment": "production",
        "kind": "drift",
        "layer": "retrieval",
        "severity": "critical",
    }


def the_services_own_alert_mutes_the_rules(stack):
    [alert] = stack.desk.get("alerts")["alerts"]
    [copy] = eventually(lambda: stack.manager.alerts(app="desk", alert_id=None))
    assert copy["status"]["state"] == "suppressed"
    time.sleep(2)  # Two of the group's intervals, in which a second page would go out.
    [page] = stack.manager.paged(app="desk")
    assert page["labels"] == copy["labels"] | {"alert_id": alert["id"]}
    assert page["labels"]["layer"] == "retrieval"
    assert page["generatorURL"] == f"http://127.0.0.1:4318/alerts/{alert['id']}"


def filled(text, window):
    values = VARIABLES | {"window": window}
    return re.sub(r"\$(\w+)", lambda found: values[found[1]], text)


def shown(stack, target, window):
    """What Grafana would draw: each series' value by its legend, which must tell it apart."""
    results = stack.prometheus.query(filled(target["expr"], window))
    legend = target["legendFormat"]
    values = {
        re.sub(r"{{(\w+)}}", lambda m, r=r: r["metric"].get(m[1], ""), legend): float(r["value"][1])
        for r in results
    }
    assert len(values) == len(results), target
    return values if all(map(math.isfinite, values.values())) else {}


def every_query_has_a_result(stack, dashboard):
    for variable in dashboard["templating"]["list"]:
        if variable["type"] == "query":
            selector, label = re.fullmatch(
                r"label_values\((.+), (\w+)\)", variable["query"]
            ).groups()
            match = {"match[]": filled(selector, "1h")}
            offered = stack.prometheus.get(f"/api/v1/label/{label}/values", **match)["data"]
            assert VARIABLES[variable["name"]] in offered
    for panel in dashboard["panels"]:
        for target in panel.get("targets", []):
            values = eventually(lambda target=target: shown(stack, target, "1h"), 20)
            assert min(values.values()) >= 0, target
            if panel["fieldConfig"]["defaults"]["unit"] == "percentunit":
                assert max(values.values()) <= 1 or panel["title"] == "CPU", target


def the_panels_show_the_fault(stack):
    boards = (json.loads(path.read_text()) for path in ROOT.glob("dashboards/*.json"))
    panels = {panel["title"]: panel for board in boards for panel in board["panels"]}

    def panel(title, window="1h"):
        targets = panels[title]["targets"]
        return {k: v for target in targets for k, v in shown(stack, target, window).items()}

    def reported(name, **query):
        return pytest.approx(stack.demo.rates(APP, **query)[name]["value"], abs=0.02)

    assert panel("Alerts") == {"drift": 1, "invariant": 0, "outage": 0, "silence": 0}
    assert panel("Watched series")["sign.off_topic rise"] == 2
    retrieval = panel("Failures in retrieval")
    assert retrieval["rate"] == reported("failure.retrieval")
    assert retrieval["low"] < retrieval["rate"] < retrieval["high"]
    assert panel("Signs")["off_topic (retrieval)"] > 3 * panel("Baselines")["sign.off_topic"]
    assert sum(panel("What users got").values()) == pytest.approx(1)
    assert panel("Requests by version", "24h").keys() == {"1.4.2", "1.5.0"}
    satisfied = panel("Feedback · satisfaction")["satisfied"]
    assert satisfied == reported("satisfaction", frame="feedback")
    assert sorted(panel("Suite · success").values())[0] < 1
    assert list(panel("Replicas").values()) == [1, 1]


def an_outage_mutes_the_drift_of_its_app_alone(stack):
    stack.desk.send(*({"app": "desk", "id": f"down-{n}", "error": "timeout"} for n in range(300)))
    eventually(lambda: stack.manager.paged(app="desk", kind="outage"))
    drifts = stack.manager.alerts(app="desk", kind="drift")
    assert {each["status"]["state"] for each in drifts} == {"suppressed"}
    assert [each["status"]["state"] for each in stack.manager.alerts(app=APP)] == ["active"]

import httpx

from tests.deploy.stack import alertmanager
from tests.support.programs import eventually


def drift(app, environment="live", **more):
    return {"alertname": "TidegaugeDrift", "app": app, "environment": environment, **more}


HEARD = [
    drift("desk", alert_id="1", layer="generation"),
    drift("desk", "staging"),
    drift("desk") | {"alertname": "TidegaugeInvariant"},
    drift("shop") | {"alertname": "TidegaugeOutage"},
    drift("shop", "staging", alert_id="2"),
    {"alertname": "TidegaugeDatabaseDown"},
    {"alertname": "TidegaugeJobStalled"},
]
MUTED = [
    drift("desk", layer="retrieval"),
    drift("_other"),
    drift("shop", alert_id="3"),
    {"alertname": "TidegaugeSheddingLoad"},
]


def test_only_copies_and_consequences_are_muted(tmp_path):
    with alertmanager(tmp_path) as manager:
        alerts = [{"labels": labels} for labels in HEARD + MUTED]
        httpx.post(f"http://{manager.address}/api/v2/alerts", json=alerts).raise_for_status()
        eventually(lambda: len(manager.paged()) >= len(HEARD))
        active = [each["labels"] for each in manager.alerts() if not each["status"]["inhibitedBy"]]
    assert [labels for labels in HEARD + MUTED if labels in active] == HEARD

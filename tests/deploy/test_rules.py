import re
import subprocess

import pytest
import yaml

from tests.deploy.containers import DEPLOY, ROOT
from tests.support.programs import program
from tidegauge.alerts.alert import Kind
from tidegauge.server.exporter.gauges import HELP

CASES = sorted(ROOT.glob("tests/deploy/rules/*.yml"))
RULE_FILES = sorted(DEPLOY.glob("prometheus/*.rules.yml"))
RULES = [
    rule
    for path in RULE_FILES
    for group in yaml.safe_load(path.read_text())["groups"]
    for rule in group["rules"]
]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}


@pytest.mark.parametrize("cases", CASES, ids=lambda path: path.stem)
def test_rules_fire_when_they_should_and_not_otherwise(cases):
    command = [program("promtool"), "test", "rules", cases]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_alert_has_a_case_in_which_it_fires():
    tests = [test for path in CASES for test in yaml.safe_load(path.read_text())["tests"]]
    checks = [check for test in tests for check in test.get("alert_rule_test", [])]
    assert {check["alertname"] for check in checks if check.get("exp_alerts")} == ALERTS.keys()


def test_prometheus_loads_every_rule_file():
    loaded = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["rule_files"]
    assert sorted(loaded) == [path.name for path in RULE_FILES]


def test_every_kind_of_alert_has_a_rule():
    assert {f"Tidegauge{kind.title()}" for kind in Kind} <= ALERTS.keys()


def test_every_alert_links_to_its_entry_in_the_runbook():
    entries = re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    links = {name: rule["annotations"]["runbook_url"] for name, rule in ALERTS.items()}
    assert links == {name: f"docs/runbook.md#{name.lower()}" for name in entries}


def test_no_rule_reads_a_judge():
    assert [rule for rule in RULES if re.search("judge|shadow|__name__", rule["expr"])] == []


def test_rules_read_only_metrics_that_the_service_has(start, sqlite_url):
    lite = start(sqlite_url, notify=[{"url": "http://127.0.0.1:9/never-called"}])
    read = {name for rule in RULES for name in re.findall(r"tidegauge_\w+", rule["expr"])}
    exported = set(re.findall(r"^tidegauge_\w+", lite.http.get("/metrics").text, re.MULTILINE))
    assert read - exported - {f"tidegauge_{name}" for name in HELP} == set()

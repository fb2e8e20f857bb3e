import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.command import cli
from tests.support.samples import CASES, answer, counts, rag
from tests.support.service import serving
from tidegauge import Client


def test_imported_traces_and_feedback_are_reported(database_url, tmp_path):
    store = ("--database", database_url)
    traces = [rag(id="a"), rag("It is 900 CNY.", id="b"), {"id": "no-app"}]
    (tmp_path / "traces.json").write_text(json.dumps(traces, indent=1))
    (tmp_path / "ratings.csv").write_text("Ratings\n\nTrace ID;Value\na;Up\nb;down\n")
    loaded = cli("import", tmp_path / "traces.json", *store, "--json")
    assert (loaded.returncode, json.loads(loaded.stdout)["accepted"]) == (2, 2)
    assert "app: Field required" in loaded.stderr
    assert cli("import", tmp_path / "ratings.csv", "--feedback", *store).returncode == 0

    [report] = json.loads(cli("report", *store, "--json").stdout)["apps"]
    assert counts(report["feedback"]["rates"]["satisfaction"]) == (1, 2)
    assert report["failures"][0]["examples"] == [{"trace_id": "b", "evidence": "900"}]
    assert "generation: unsupported_figure" in cli("report", *store).stdout


def test_a_suites_report_says_what_to_rerun(tmp_path):
    assert cli("import", CASES / "travel_suite.jsonl", cwd=tmp_path).returncode == 0
    assert "After repairing retrieval in R, rerun current" in cli("report", cwd=tmp_path).stdout


def test_a_suite_that_is_asked_for_is_shown_alone(lite):
    lite.send(answer(), answer(suite="travel", case="one"))
    shown = cli("report", "--suite", "travel", "--database", lite.url).stdout
    assert ("Suite travel" in shown, "Traffic" in shown) == (True, False)
    mistyped = cli("report", "--suite", "travle", "--database", lite.url)
    assert (mistyped.returncode, "'travle'" in mistyped.stderr) == (2, True)


def test_a_gate_with_no_evidence_prints_no_period(sqlite_url, tmp_path):
    policy = 'app = "desk"\ncriteria = [{frame = "suite", rate = "success", min = 1}]'
    (tmp_path / "policy.toml").write_text(policy)
    shown = cli("gate", tmp_path / "policy.toml", "--database", sqlite_url).stdout
    assert ("there is no data" in shown, "– to –" in shown) == (True, False)


def test_an_unknown_setting_is_named(tmp_path):
    (tmp_path / "settings.toml").write_text("[apps.labelling]\nsample_rat = 0.1\n")
    result = cli("report", "--config", "settings.toml", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "apps.labelling.sample_rat: unknown key" in result.stderr


def test_the_client_reaches_a_service_that_logs_no_content_and_stops_cleanly(tmp_path):
    in_tokyo = os.environ | {"TZ": "Asia/Tokyo"}
    with serving("serve", cwd=tmp_path, env=in_tokyo, stderr=subprocess.PIPE, text=True) as service:
        client = Client(service.address)
        client.trace(**answer(id="a", input="my secret", time="2026-01-05 10:00:00"))
        client.flush()
        assert service.trace("a")["time"] == "2026-01-05T10:00:00Z"
        service.http.post("/api/v1/traces", content='{"input": "my secret"}')
    log = service.process.stderr.read()
    assert service.process.returncode == 0
    assert [json.loads(line)["event"] for line in log.splitlines()][-1] == "stopped"
    assert "secret" not in log


def test_a_wheel_serves_from_an_empty_folder(tmp_path):
    root, site, empty = Path(__file__).parents[2], tmp_path / "site", tmp_path / "empty"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--quiet"]
    subprocess.run([*pip, "--target", site, root], check=True)
    empty.mkdir()
    options = {"cwd": empty, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = [sys.executable, "-c", "import tidegauge; print(tidegauge.__file__)"]
    assert subprocess.check_output(where, text=True, **options).startswith(str(site))
    with serving("serve", **options) as service:
        service.send(rag())
        assert counts(service.rates()["answer"]) == (1, 1)

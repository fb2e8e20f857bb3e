import json
import signal
import socket
from xml.etree import ElementTree

import pytest

from tests.running.test_loop import block
from tests.support.command import cli
from tests.support.receiver import receiving
from tests.support.samples import ANSWER
from tests.support.service import serving

APP = f"""
import asyncio, os, sys, threading
from concurrent.futures import ThreadPoolExecutor
print("loading")
seen = set()

def answer(case):
    name, again = case["case"], case["case"] in seen
    seen.add(name)
    if name == "hangs":
        ThreadPoolExecutor().submit(threading.Event().wait).result()
    if name == "stops":
        os.kill(os.getpid(), int(os.environ["STOP_WITH"]))
        threading.Event().wait()
    if name == "raises":
        raise KeyError("[bold]<a>\\x1b[2J\\ufffe\\ud83d")
    if name == "exits":
        sys.exit(0)
    return "It is free." if name == "flaky" and again else {ANSWER!r}

async def later(case):
    await asyncio.sleep(60 if case["case"] == "slow" else 0)
    return {{"output": answer(case)}}
"""


@pytest.fixture
def run(tmp_path, sqlite_url):
    (tmp_path / "desk.py").write_text(APP)

    def run(names, *more, target="desk:answer", where=("--database", sqlite_url)):
        rows = "".join(f"{name},What is the hotel limit?,750\n" for name in names.split())
        (tmp_path / "hotels.csv").write_text(f"case,input,contains\n{rows}")
        given = "--app", "desk", "--suite", "hotels.csv", "--version", "1", "--wait", "0"
        return cli("run", *given, "--target", target, *where, *more, cwd=tmp_path)

    return run


def test_a_call_that_goes_wrong_fails_only_its_own_case(run, tmp_path):
    ended = run("fine hangs raises exits", "--timeout", 1, "--junit", "out/junit.xml")
    assert ended.returncode == 1
    for said in ("did not answer in 1 s", "[bold]<a>", "SystemExit", "FAIL: 1 passed, 3 failed"):
        assert said in ended.stdout
    [suite] = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    failures = {test.get("name"): test.findtext("failure") for test in suite.iter("testcase")}
    assert (suite.get("name"), suite.get("failures"), failures["fine"]) == ("hotels", "3", None)
    assert "KeyError" in failures["raises"]


def test_an_async_function_may_time_out_or_exit_and_prints_apart_from_the_json(run):
    ended = run(
        "exits slow fine", "--timeout", 1, "--concurrency", 1, "--json", target="desk:later"
    )
    statuses = {case["case"]: case["status"] for case in json.loads(ended.stdout)["cases"]}
    assert statuses == {"exits": "fail", "slow": "fail", "fine": "pass"}


def test_a_flaky_case_fails_and_is_all_that_is_tried_again(run):
    ended = run("fine flaky", "--repeats", 2, "--concurrency", 1)
    assert (ended.returncode, "Flaky: flaky\n" in ended.stdout) == (1, True)
    ended = run("fine flaky", "--failed")
    assert ended.returncode == 0
    assert ended.stdout.endswith("A gate needs a run without --failed.\nPASS: 1 passed\n")


@pytest.mark.parametrize(
    ("stop", "first", "status"), [(signal.SIGINT, "fine", 3), (signal.SIGTERM, "raises", 1)]
)
def test_an_interrupted_run_keeps_its_finished_cases(run, lite, monkeypatch, stop, first, status):
    monkeypatch.setenv("STOP_WITH", str(stop.value))
    ended = run(f"{first} second stops never", "--concurrency", 1)
    assert (ended.returncode, "Missing: never, stops" in ended.stdout) == (status, True)
    reading = lite.get("rates", app="desk", frame="suite")
    assert [case["case"] for case in reading["cases"]] == [first, "second"]
    assert reading["frame"]["missing_cases"] == ["never", "stops"]


@pytest.mark.parametrize("target", ["absent:answer", "desk:absent", "desk:seen", "desk", "http://"])
def test_a_target_that_is_not_there_starts_no_run(run, lite, target):
    ended = run("fine", target=target)
    assert (ended.returncode, "Traceback" in ended.stderr) == (2, False)
    assert "hotels" not in lite.stored()


def test_a_url_is_given_the_traceparent_and_never_the_key(run, sqlite_url, monkeypatch):
    made = cli("keys", "create", "--scope", "review", "--database", sqlite_url)
    monkeypatch.setenv("TIDEGAUGE_API_KEY", key := made.stdout.strip())
    with (
        serving("serve", "--database", sqlite_url) as service,
        receiving(lambda _: (200, ANSWER)) as app,
    ):
        ended = run("fine", "--json", target=app.url, where=("--url", service.address))
    [request], [case] = app.requests, json.loads(ended.stdout)["cases"]
    assert (ended.returncode, key in str(request.headers)) == (0, False)
    assert request.json == {"case": "fine", "input": "What is the hotel limit?"}
    assert case["trace_id"] in request.headers["traceparent"]


def test_a_tsv_file_is_a_suite_too(run, tmp_path):
    (tmp_path / "meals.tsv").write_text("case\tinput\tcontains\nfine\tThe limit?\t750\n")
    assert "suite meals" in run("", "--suite", "meals.tsv").stdout


def test_a_gate_says_that_a_run_of_failed_cases_is_not_enough(run, tmp_path, sqlite_url):
    policy = 'app = "desk"\n[[criteria]]\nframe = "suite"\nsuite = "hotels"\nrate = "success"\n'
    (tmp_path / "gate.toml").write_text(f"{policy}min = 1.0\n")
    run("raises")
    names = "--app", "desk", "--suite", "hotels", "--database", sqlite_url
    cli("suite", "import", "hotels.csv", *names, cwd=tmp_path)
    run("raises", "--failed", "--version", "2")
    gated = cli("gate", "gate.toml", "--version", "2", "--database", sqlite_url, cwd=tmp_path)
    assert (gated.returncode, "run the whole suite" in gated.stdout) == (3, True), gated


def test_no_spans_are_awaited_from_a_target_that_is_down(run, tmp_path, sqlite_url, monkeypatch):
    (tmp_path / "traced.py").write_text(block("# desk.py"))
    with serving("serve", "--database", sqlite_url) as service, socket.socket() as deaf:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", service.address)
        assert run("fine", "--wait", 7, target="traced:answer").returncode == 0
        deaf.bind(("127.0.0.1", 0))
        ended = run("fine", target=f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert "could not be reached" in ended.stdout
    assert (ended.returncode, ended.stderr) == (1, "")

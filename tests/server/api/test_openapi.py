"""Requests generated from the OpenAPI document. `FUZZ_ROUNDS=20` makes a longer run."""

import os
import socket
import threading
from contextlib import contextmanager
from itertools import product
from random import Random

import pytest
import schemathesis
import uvicorn
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.support.revisits import PLANS, labelled, population
from tests.support.samples import answer, cases, rag, tool

EXAMPLES = 4 * int(os.environ.get("FUZZ_ROUNDS", 1))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EDGES = ["1970-01-01T00:00:00Z", "1970-01-01T00:00:01Z", "2200-12-31T23:59:59Z"]

schemathesis.serializer.alias("text/csv", "text/plain")


@contextmanager
def listening(service):
    """Behind the real server, which reads a URL as the test client does not."""
    server = uvicorn.Server(uvicorn.Config(service.http.app, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def fill(service):
    """Store something of each kind, and return values that name it, by field."""
    unapproved = answer(steps=[tool(side_effect=True, receipt="1")])
    suite = [case | {"app": "desk"} for case in cases("travel_suite.jsonl")]
    service.send(*population(8), rag(id="rated", version="1"), unapproved, *suite)
    rating = {"trace_id": "rated", "value": "up"}
    service.post("feedback", [rating, rating | {"source": "model", "name": "grounded"}])
    revisit = labelled(service)
    return {
        "app": ["desk"],
        "environment": ["production"],
        "plan": ["weekly"],
        "trace_id": ["rated", "good-1"],
        "alert_id": [alert["id"] for alert in service.watch()],
        "rate": ["error", "failure.end_to_end"],
        **dict.fromkeys(["revisit", "revisit_id"], (revisit["id"],)),
        **dict.fromkeys(["start", "end"], EDGES),
        **dict.fromkeys(["window", "step", "max_age"], ("1s", "1h", "3650d")),
    }


def name_what_exists(part, known, rng):
    """Mostly, since a name or a duration made at random gets no further than a refusal."""
    if isinstance(part, dict):
        part.update({k: rng.choice(known[k]) for k in part if k in known and rng.random() < 0.8})
    if isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            name_what_exists(each, known, rng)


def test_every_reply_is_one_that_the_document_describes(start, database_url):
    service, rng = start(database_url, plans=PLANS), Random(0)
    known = fill(service)
    schema = schemathesis.openapi.from_dict(service.http.get("/openapi.json").json())

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=[*HealthCheck])
    @given(data=st.data())
    def call(strategy, data):
        case = data.draw(strategy)
        name_what_exists([case.path_parameters, case.query, case.body], known, rng)
        case.call_and_validate(base_url=address, checks=CHECKS, allow_redirects=False)

    with listening(service) as address:
        for operation in (each.ok() for each in schema.get_all_operations()):
            call(st.one_of(operation.as_strategy(mode) for mode in GenerationMode))


@pytest.mark.parametrize("path", ["/api/v1/report", "/api/v1/rates/series", "/apps/desk"])
def test_a_window_may_reach_to_the_first_and_the_last_time(lite, path):
    lite.send(answer())
    for end, time in product(["start", "end"], EDGES):
        assert lite.http.get(path, params={"app": "desk", end: time}).status_code in (200, 422)
    assert lite.get("report", end=EDGES[1])["apps"][0]["traffic"]["frame"]["requests"] == 0


@pytest.mark.parametrize(
    ("path", "allowed"),
    [("/api/v1/traces", "GET, POST"), ("/api/v1/traces/1", "GET, DELETE"), ("/static/a", "GET")],
)
def test_a_wrong_method_is_told_all_the_right_ones(lite, path, allowed):
    reply = lite.http.put(path)
    assert (reply.json()["code"], reply.headers["allow"]) == ("method_not_allowed", allowed)

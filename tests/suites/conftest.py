import pytest

from tests.support.samples import ANSWER, QUESTION


class Suite:
    def __init__(self, service):
        self.service = service

    def call(self, method, path, body=None, **query):
        url = f"/api/v1/suites/hotels/{path}"
        return self.service.http.request(method, url, json=body, params={"app": "desk"} | query)

    def ok(self, *arguments, **query):
        reply = self.call(*arguments, **query)
        assert reply.is_success, reply.text
        return reply.json()

    def store(self, *names, contains="750", **query):
        cases = [{"case": n, "input": QUESTION, "expected": {"contains": contains}} for n in names]
        return self.ok("POST", "cases", cases, **query)

    def start(self, version="1", **fields):
        return self.ok("POST", "runs", {"version": version} | fields)

    def finish(self, run, calls=None, **outputs):
        """Each call answers rightly, unless its case is given other fields."""
        results = [
            {
                "traceparent": call["traceparent"],
                "trace": {"input": call["input"]} | outputs.get(call["case"], {"output": ANSWER}),
            }
            for call in (run["calls"] if calls is None else calls)
        ]
        self.ok("POST", f"runs/{run['run']}/results", results)
        return self.ok("GET", f"runs/{run['run']}")

    def reading(self, **query):
        return self.service.get("rates", app="desk", frame="suite", **query)

    def gate(self, version="1", **criterion):
        criteria = [{"frame": "suite", "rate": "success", "min": 1} | criterion]
        policy = {"app": "desk", "version": version, "criteria": criteria}
        return self.service.post("gate", policy)["decision"]


@pytest.fixture
def suite(service):
    return Suite(service)


@pytest.fixture
def lite_suite(lite):
    return Suite(lite)

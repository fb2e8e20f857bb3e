"""A small, simulated database with something in every table, and what the API said of it.

`python -m tests.support.release` writes the pair for the newest schema. Released ones never change.
"""

import gzip
import json
import tempfile
from pathlib import Path

from sqlalchemy import text

from tests.support.history import broken_retriever
from tests.support.models import scripted
from tests.support.revisits import labelled
from tests.support.samples import QUESTION, answer, cases, tool
from tests.support.service import FakeClock, Service
from tests.support.spans import TRACE_ID, export, llm, retriever, span
from tidegauge.access import keys

RELEASED = Path(__file__).parents[1] / "store" / "released"
KEY = "tg_" + "only-opens-the-test-database-" * 2


def settings(model):
    return {
        "plans": {"weekly": {"app": "desk", "size": 12, "schedule": "0 9 * * 1"}},
        "judges": {"j": model.judge | {"app": "desk", "sample_rate": 0.1}},
        "notify": [{"kind": "webhook", "url": model.url}],
    }


def fill(service):
    """Returns the paths worth asking."""
    paid = tool(side_effect=True, idempotency_key="k", receipt="r")
    service.send(*broken_retriever(service.clock.now, each_minute=3))
    service.send(answer(id="paid", user="u", steps=[paid]), answer(id="gone"))
    service.send(*(suite := cases("travel_suite.jsonl")))
    export(service, span(1), retriever(), llm())
    case = {"case": "hotel", "input": QUESTION, "expected": {"contains": "750"}}
    service.post("suites/stored/cases?app=shop", [case])
    service.send(answer(app="shop", suite="stored", case="hotel"))
    service.post("feedback", [{"trace_id": "paid", "value": "down", "comment": "太贵"}, {}])
    service.http.delete("/api/v1/traces/gone").raise_for_status()
    revisit = labelled(service)["id"]
    service.clock.advance(seconds=1)
    service.run("watch", "draw", "judge:j")
    with service.runtime.database.write() as connection:
        keys.register(connection, KEY, keys.KeyScope.READ, "reader", service.clock.now)
    service.runtime.keyring.refresh()
    service.runtime.keyring.sign_in(KEY)
    service.http.headers["authorization"] = f"Bearer {KEY}"
    frames = ("traffic", "feedback", "revisit&plan=weekly", "judge&judge=j")
    return [
        *(f"rates?app=desk&window=24h&frame={frame}" for frame in frames),
        f"rates?app={suite[0]['app']}&frame=suite&suite={suite[0]['suite']}",
        *("traces/paid", f"traces/{TRACE_ID}", f"revisits/{revisit}", "alerts"),
    ]


def main():
    with tempfile.TemporaryDirectory() as folder, scripted() as model:
        file = Path(folder, "released.db")
        service = Service(f"sqlite:///{file}", FakeClock(), **settings(model))
        with service.http:
            replies = {path: service.http.get(f"/api/v1/{path}").json() for path in fill(service)}
            with service.runtime.database.read() as connection:
                revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
        with (RELEASED / f"{revision}.db.gz").open("xb") as packed:
            packed.write(gzip.compress(file.read_bytes()))
        (RELEASED / f"{revision}.json").write_text(json.dumps(replies, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()

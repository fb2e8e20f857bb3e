from sqlalchemy import delete

from tests.support.samples import answer, counts, tool
from tests.support.spans import export, span
from tidegauge.ingest.reassessing import Reassessed, reassess
from tidegauge.ledger.fragments import fragments


def test_changed_settings_reach_stored_traces_except_those_without_content(start, service):
    service.send(*[answer(id=name, steps=[tool()]) for name in ("kept", "gone")], answer())
    service.post("feedback", {"trace_id": "kept", "value": "up"})
    export(service, span(1, name="POST /ask", error="down"))
    with service.runtime.database.write() as connection:
        connection.execute(delete(fragments).where(fragments.c.trace_id == "gone"))

    app = {"approval_tools": ["cancel_order"], "routes": ["POST /ask"]}
    runtime = start(service.url, apps={"desk": app}).runtime
    assert reassess(runtime.database, runtime.settings, runtime.clock) == Reassessed(3, 2, 1)
    assert counts(service.rates()["failure.tool"]) == (1, 2)
    assert counts(service.rates()["error"]) == (1, 4)
    assert counts(service.rates(frame="feedback")["satisfaction"]) == (1, 1)
    assert reassess(runtime.database, runtime.settings, runtime.clock).changed == 0

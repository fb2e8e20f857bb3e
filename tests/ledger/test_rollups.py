import itertools
import zlib
from collections import Counter
from datetime import timedelta

import pytest
from alembic import command
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from tests.support.samples import answer, error, rag
from tests.support.service import NOW
from tests.support.spans import export, llm, span
from tidegauge.clock import MINUTE, Window, ceil
from tidegauge.ledger.latest import DEFERRED, MOST_KEYS, latest
from tidegauge.ledger.measures import LATENCIES
from tidegauge.ledger.rollups import minute_of, rollups
from tidegauge.ledger.totals import Scope, totals
from tidegauge.store.migrations import alembic_config

KINDS = [rag(), rag("It is 12 CNY."), error(), answer(outcome="refused")]
TRACES = st.lists(
    st.tuples(
        st.sampled_from(KINDS),
        st.sampled_from([0, 1, 59, 61, 725, 1500, 3000]),
        st.sampled_from([1, 0.5, 0.1]),
        st.lists(st.booleans(), max_size=2),
    ),
    min_size=1,
    max_size=8,
)
_apps = (f"app-{number}" for number in itertools.count())


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TRACES, st.randoms(), st.sampled_from([1, 60, 1440, 4000]))
def test_rollups_equal_a_recount_under_any_order_and_duplication(service, plan, rng, minutes):
    app, sendings, ratings = next(_apps), [], {}
    for number, (kind, age, sample_rate, values) in enumerate(plan):
        trace_id, time = f"{app}-{number}", (NOW - timedelta(minutes=age)).isoformat()
        fields = {"id": trace_id, "app": app, "time": time, "sample_rate": sample_rate}
        sendings += [("traces", kind | fields)] * rng.randint(1, 3)
        for second, value in enumerate(values):
            rating = {"trace_id": trace_id, "value": value, "time": 1789000000 + second}
            sendings += [("feedback", rating)] * rng.randint(1, 2)
            ratings[trace_id] = value
    rng.shuffle(sendings)
    for path, items in itertools.groupby(sendings, key=lambda each: each[0]):
        service.post(path, [item for _, item in items])

    window = {"app": app, "window": f"{minutes}m"}
    traces = [service.trace(each["id"]) for each in service.get("traces", **window)["traces"]]
    assert len(traces) == sum(age < minutes for _, age, _, _ in plan)
    reading = service.get("rates", **window)
    for layer, statuses in reading["layers"].items():
        assert +Counter(statuses) == Counter(t["layers"][layer]["status"] for t in traces)
    assert reading["frame"]["estimated_requests"] == pytest.approx(sum(t["weight"] for t in traces))
    rated = [ratings[trace["id"]] for trace in traces if trace["id"] in ratings]
    satisfaction = service.rates(frame="feedback", **window)["satisfaction"]
    assert (satisfaction["numerator"], satisfaction["denominator"]) == (sum(rated), len(rated))


def timed(app, number, age, tenths):
    """A span of a trace that ended `age` minutes ago: its root if it took 0.9 s, else a call."""
    end = (int(NOW.timestamp()) - 60 * age - 1) * 10**9
    ids = {"traceId": f"{zlib.crc32(app.encode()):08x}{number + 1:024x}"}
    times = {"startTimeUnixNano": str(end - tenths * 10**8), "endTimeUnixNano": str(end)}
    return span(1, **ids, **times) if tenths == 9 else llm(tenths + 1, **ids, **times)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([0, 1, 2, 61, 1500]), min_size=1, max_size=4), st.randoms())
@pytest.mark.parametrize("most_keys", [2, MOST_KEYS])
def test_usage_is_the_same_whichever_minutes_were_latest_when_its_spans_came(
    service, monkeypatch, most_keys, ages, rng
):
    def read(app, measure, minutes):
        end = ceil(NOW, MINUTE)
        scope, window = Scope(app, "production"), Window(end - minutes * MINUTE, end)
        with service.runtime.database.read() as connection:
            found = totals(connection, scope, window, measure)
        return {key: (tally.n, round(tally.w2, 6)) for key, tally in found.items()}

    whole, piecemeal = next(_apps), next(_apps)
    parts = [(number, age, tenths) for number, age in enumerate(ages) for tenths in (1, 2, 9)]
    export(service, *(timed(whole, *part) for part in parts), service=whole)
    rng.shuffle(parts)
    with monkeypatch.context() as patch:
        patch.setattr("tidegauge.ledger.latest.MOST_KEYS", most_keys)
        for part in parts:
            export(service, timed(piecemeal, *part), service=piecemeal)
    with service.runtime.database.read() as connection:
        rows = connection.scalars(select(latest.c.tallies).filter_by(app=piecemeal))
        assert max(map(len, rows)) <= most_keys
    for measure, minutes in itertools.product(DEFERRED, (1, 3, 120, 4000)):
        assert read(piecemeal, measure, minutes) == read(whole, measure, minutes)
        assert sum(n for n, _ in read(whole, LATENCIES, minutes).values()) == sum(
            age < minutes for age in ages
        )


def test_only_a_streams_two_latest_minutes_wait_and_an_earlier_release_gets_them_too(service):
    def minutes(connection, table, **which):
        timed = select(table.c.minute).filter_by(measure=LATENCIES.name, **which)
        return sorted(minute_of(NOW) - each for each in connection.scalars(timed))

    for age in (3, 2, 1, 0):
        service.send(answer(time=(NOW - age * MINUTE).isoformat(), latency_ms=100))
    with service.runtime.database.write() as connection:
        assert minutes(connection, latest) == [0, 1]
        assert minutes(connection, rollups, grain=1) == [2, 3]
        command.downgrade(alembic_config(connection), "0007")
        assert minutes(connection, rollups, grain=1) == [0, 1, 2, 3]
        by_day = select(func.sum(rollups.c.n)).filter_by(measure=LATENCIES.name, grain=1440)
        assert connection.scalar(by_day) == 4
        command.upgrade(alembic_config(connection), "head")
        assert minutes(connection, rollups, grain=1) == [0, 1, 2, 3]


def test_what_waits_survives_the_move_from_grain_zero(service):
    service.send(*(answer(latency_ms=each, input_tokens=7) for each in (100, 100, 900)))
    before = service.get("usage", app="desk")
    with service.runtime.database.write() as connection:
        waiting = sorted(connection.execute(select(latest)), key=lambda row: row.measure)
        command.downgrade(alembic_config(connection), "0009")
        command.upgrade(alembic_config(connection), "head")
        assert sorted(connection.execute(select(latest)), key=lambda row: row.measure) == waiting
    assert len(waiting) > 1
    assert service.get("usage", app="desk") == before

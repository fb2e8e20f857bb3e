import itertools
from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.samples import answer, error, rag
from tests.support.service import NOW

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

import io
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.command import cli
from tidegauge.errors import InputError
from tidegauge.revisits.spreadsheets import read_sample
from tidegauge.stats.agreement import kappa
from tidegauge.stats.rate import clopper_pearson
from tidegauge.stats.survey import Unit, allocate, estimate, sample_size


def units(stratum, events, others, missing=0):
    return [Unit(stratum, each) for each in [True] * events + [False] * others + [None] * missing]


def test_the_estimate_and_its_error_are_the_textbook_ones():
    found = estimate(units("a", 2, 8) + units("b", 10, 10), {"a": 900, "b": 100})
    variance = 0.9**2 * (1 - 10 / 900) * 0.16 / 9 + 0.1**2 * (1 - 20 / 100) * 0.25 / 19
    assert found.value == pytest.approx(0.9 * 0.2 + 0.1 * 0.5)
    assert found.standard_error == pytest.approx(math.sqrt(variance))


def test_a_census_has_no_sampling_error_unless_the_sender_sampled():
    found = estimate(units("a", 1, 3) + units("b", 1, 0), {"a": 4, "b": 1})
    assert (found.low, found.value, found.high) == (0.4, 0.4, 0.4)
    thinned = [unit._replace(sample_rate=0.1) for unit in units("a", 1, 3)]
    assert estimate(thinned, {"a": 4}).high > 0.7


def test_the_guard_distrusts_strata_that_seem_to_explain_nearly_everything():
    lucky, sizes = units("a", 0, 45) + units("b", 4, 1), {"a": 9000, "b": 1000}
    assert estimate(lucky, sizes).high > estimate(lucky, sizes, guard=False).high + 0.01


def test_the_worst_case_allows_for_those_who_did_not_respond():
    found = estimate(units("a", 0, 60, 40), {"a": 10_000})
    assert (found.value, found.worst_case[0]) == (0, 0)
    assert found.high < 0.07 < 0.4 < found.worst_case[1] < 0.52


def test_intervals_cover_when_failures_are_sampled_more_thickly():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(300):
        failed = rng.random(3000) < 0.05
        rates = np.where(failed, 1, 0.2)
        kept = np.flatnonzero(rng.random(3000) < rates)
        drawn = [Unit("all", failed[i], rates[i]) for i in rng.choice(kept, 80, replace=False)]
        found = estimate(drawn, {"all": len(kept)})
        covered += found.low <= failed.mean() <= found.high
    assert covered / 300 >= 0.94


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 4).filter(lambda s: sum(s[:3])), min_size=1))
def test_any_pattern_of_response_gives_ordered_bounds(strata):
    drawn = [unit for n, each in enumerate(strata) for unit in units(str(n), *each[:3])]
    found = estimate(drawn, {str(n): sum(each) for n, each in enumerate(strata)})
    assert 0 <= found.worst_case[0] <= found.worst_case[1] <= 1
    assert found.value is None or 0 <= found.low <= found.value <= found.high <= 1


@given(st.lists(st.integers(1, 50), min_size=1, max_size=10), st.integers(20, 200))
def test_an_allocation_spends_the_sample_and_leaves_no_stratum_out(counts, total):
    sizes = {str(name): size for name, size in enumerate(counts)}
    drawn = allocate(sizes, sizes, total)
    assert sum(drawn.values()) == min(total, sum(counts))
    assert all(min(2, size) <= drawn[name] <= size for name, size in sizes.items())


def test_the_advised_size_is_the_least_that_gives_the_margin():
    size = sample_size(0.05, 0.1)
    widths = [np.ptp(clopper_pearson(0.1, n)) for n in (size, size - 1)]
    assert widths[0] <= 0.1 < widths[1]
    assert sample_size(0.05, 0.1, population=200) < size


def test_kappa_is_agreement_beyond_chance_and_undefined_without_variety():
    pairs = [("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15
    found = kappa(pairs)
    assert found.value == pytest.approx(0.4)
    assert found.interval == pytest.approx((0.14, 0.63), abs=0.03)
    assert kappa([("y", "y")] * 9).value is None


def test_the_command_estimates_a_sample_that_was_drawn_elsewhere(tmp_path):
    rows = ["Stratum;Stratum Size;Wrong", "a;900;0", "a;900;no", "b;100;TRUE", "b;100;0", "b;100;"]
    (tmp_path / "sample.csv").write_text("\n".join(rows))
    found = json.loads(
        cli("estimate", tmp_path / "sample.csv", "--outcome", "wrong", "--json").stdout
    )
    assert (found["numerator"], found["denominator"], found["value"]) == (1, 4, 0.05)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,9,2", "0 or 1"),
        ("a,9,1\na,8,0", "sizes 9 and 8"),
        ("a,1,1\na,1,0", "2 rows"),
        ("", "no rows"),
    ],
)
def test_a_bad_sample_is_refused_with_the_cause(rows, cause):
    with pytest.raises(InputError, match=cause):
        read_sample(io.BytesIO(f"stratum,stratum_size,y\n{rows}".encode()), "y")


def test_a_sample_rate_left_blank_in_some_rows_is_not_taken_for_one():
    with pytest.raises(InputError, match="every row or in none"):
        read_sample(io.BytesIO(b"stratum,stratum_size,y,sample_rate\na,9,1,0.1\na,9,0,"), "y")

import pytest

from tests.support.revisits import PLANS, labelled, population
from tidegauge.stats.rate import Rate
from tidegauge.wording import in_full


@pytest.mark.parametrize(("sample_rate", "out_of_reach"), [(1, []), (0.01, [0.05, 0.02])])
def test_the_advice_is_never_for_more_verdicts_than_requests(
    start, sqlite_url, sample_rate, out_of_reach
):
    service = start(sqlite_url, plans=PLANS)
    service.send(*population(60, sample_rate=sample_rate))
    results = service.get(f"revisits/{labelled(service)['id']}/results")
    sizes = list(results["size_for_margin"].values())
    assert (sizes, results["margins_out_of_reach"][-2:]) == (sorted(sizes), out_of_reach)
    assert sizes[-1] <= 60
    assert out_of_reach or sizes[0] < 45


def test_a_rate_is_called_weighted_only_where_its_counts_give_another_figure():
    assert in_full(Rate(1, 10, 0.022)) == "2.2% weighted (1/10)"
    assert in_full(Rate(1, 10, 0.1002)) == "10.0% (1/10)"
    assert in_full(Rate(1, 16, 0.0625 + 1e-16)).count("weighted") == 0

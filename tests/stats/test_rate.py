import numpy as np
import pytest
from scipy.stats import binomtest

from tidegauge.stats.rate import Tally, proportion, weighted_rate


@pytest.mark.parametrize(("events", "trials"), [(0, 10), (3, 40), (25, 25)])
def test_without_weights_the_interval_is_clopper_pearsons(events, trials):
    rate, exact = proportion(events, trials), binomtest(events, trials).proportion_ci()
    assert (rate.low, rate.high) == pytest.approx((exact.low, exact.high))


@pytest.mark.parametrize("truth", [0.01, 0.2])
@pytest.mark.parametrize(("keep_event", "keep_other"), [(1, 1), (1, 0.1), (0.1, 1), (0.1, 0.1)])
def test_intervals_cover_however_the_sender_samples(truth, keep_event, keep_other):
    rng, requests, covered = np.random.default_rng(1), 5000, []
    for happened in rng.binomial(requests, truth, 2000):
        events = Tally.of(rng.binomial(happened, keep_event), 1 / keep_event)
        others = Tally.of(rng.binomial(requests - happened, keep_other), 1 / keep_other)
        rate = weighted_rate(events, others)
        covered.append(rate.low <= truth <= rate.high)
    assert np.mean(covered) >= 0.94

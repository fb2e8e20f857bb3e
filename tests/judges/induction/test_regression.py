import numpy as np
import pytest

from tidegauge.judges.induction.regression import Table, fit, p_value, validate


def table(rng, real=0, rows=80, columns=47, groups=None):
    labels, scores = rng.standard_normal(rows), rng.standard_normal((rows, columns))
    scores[:, :real] = 0.5 * labels[:, None] + 0.75**0.5 * scores[:, :real]
    return Table(
        scores, labels, np.arange(rows) if groups is None else groups, np.zeros(columns, bool)
    )


def test_noise_is_rarely_significant_and_real_columns_nearly_always_are():
    rng = np.random.default_rng(0)
    assert sum(p_value(table(rng), rng) <= 0.05 for _ in range(100)) <= 9
    assert sum(p_value(table(rng, real=3), rng) <= 0.05 for _ in range(30)) >= 28


def test_tau_on_noise_is_near_zero_because_selection_is_inside_each_fold():
    rng = np.random.default_rng(0)
    assert abs(np.mean([validate(table(rng), rng).kendall_tau for _ in range(5)])) < 0.1


def test_many_rows_of_few_inputs_do_not_pass_for_much_evidence():
    rng, claims = np.random.default_rng(0), 0
    for _ in range(40):
        few = table(rng, rows=10)
        repeated = (np.repeat(each, 8, axis=0) for each in (few.scores, few.labels, few.groups))
        claims += p_value(Table(*repeated, few.rising), rng) <= 0.05
    assert claims <= 5


def test_weights_follow_correlations_and_duplicates_do_not_crowd_the_places():
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((2, 2000))
    scores = np.column_stack([a] * 6 + [-b, np.ones(2000)])
    weights = fit(Table(scores, 2 * a + b, np.arange(2000), np.zeros(8, bool))).weights
    assert weights == pytest.approx([2 / 3, 0, 0, 0, 0, 0, -1 / 3, 0], abs=0.03)


def test_a_generated_judge_never_counts_against_an_output():
    found = table(np.random.default_rng(0), real=2, columns=2)
    found.scores[:, 0] *= -1
    assert fit(Table(found.scores, found.labels, found.groups, np.ones(2, bool))).weights[0] == 0


def test_a_missing_score_is_not_a_zero():
    found = table(np.random.default_rng(0), real=1, columns=1)
    found.scores[:] += 100
    fitted = fit(found)
    assert fitted(np.array([[np.nan], [0]])).tolist() == [0, pytest.approx(-2, abs=0.5)]

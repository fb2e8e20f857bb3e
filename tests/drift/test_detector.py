import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.traffic import DAY, traffic
from tests.support.command import cli
from tests.support.history import broken_retriever
from tidegauge.clock import system_clock
from tidegauge.config.apps import DriftSettings
from tidegauge.drift.backtest import read_counts, replay
from tidegauge.drift.counts import Counts
from tidegauge.drift.detector import Detector
from tidegauge.errors import InputError

DEFAULTS = DriftSettings()


def simulated(days, *, seed=0, volume=200, realistic=True, incident=None):
    rng = np.random.default_rng(seed)
    return traffic(rng, int(days * DAY), volume, 0.02, realistic=realistic, incident=incident)


def test_noise_bursts_and_shifts_of_mix_stay_within_the_budget():
    months = [replay(simulated(30, seed=seed), DEFAULTS) for seed in range(8)]
    assert sum(len(month.episodes) for month in months) <= 8


def test_a_step_fires_after_five_minutes_at_the_soonest_and_dates_its_onset():
    [episode] = replay(simulated(2.1, realistic=False, incident=(2 * DAY, 0.9)), DEFAULTS).episodes
    assert (episode.onset, episode.fired) == (2 * DAY, 2 * DAY + 5)


def test_three_days_of_firing_make_the_new_level_the_baseline():
    detector = replay(simulated(8, realistic=False, incident=(2 * DAY, 0.1)), DEFAULTS)
    [episode] = detector.episodes
    assert (episode.state, episode.ended - episode.fired) == ("rebaselined", 3 * DAY)
    assert detector.baseline.rate == pytest.approx(0.1, rel=0.05)


def test_a_past_incident_is_not_learned_from():
    counts = simulated(3, realistic=False)
    broken = (counts.minute >= DAY) & (counts.minute < DAY + 300)
    counts.events[broken] = counts.trials[broken]
    detector = replay(counts, DEFAULTS)
    assert [episode.state for episode in detector.episodes] == ["resolved"]
    assert detector.baseline.rate == pytest.approx(0.02, rel=0.05)


def test_only_a_pinned_baseline_catches_a_slow_ramp():
    minutes = np.arange(40 * DAY)
    events = np.random.default_rng(0).binomial(200, 0.02 * 3 ** (minutes / minutes[-1]))
    ramp = Counts.of(minutes, [""] * len(minutes), np.full(len(minutes), 200), events)
    assert replay(ramp, DEFAULTS).episodes == []
    assert replay(ramp, DEFAULTS, pinned=True).episodes != []


@settings(max_examples=15)
@given(st.lists(st.integers(1, 2 * DAY), max_size=30))
def test_evaluating_in_pieces_gives_what_evaluating_at_once_does(stops):
    counts = simulated(2, volume=20, incident=(DAY, 0.1))
    whole, detector = Detector(0), Detector(0)
    whole.advance(counts, 2 * DAY, DEFAULTS)
    for stop in sorted({*stops, 2 * DAY}):
        detector.advance(counts.between(detector.needs(stop), stop), stop, DEFAULTS)
    assert detector.episodes == whole.episodes != []


@pytest.mark.parametrize(
    ("row", "cause"),
    [("2026-01-01,5,6", "more than 5 trials"), ("soon,5,1", "time"), ("2026-01-01,-5,1", "trials")],
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        read_counts(io.BytesIO(f"time,trials,events\n{row}".encode()))


def test_backtest_replays_a_table_in_any_order(tmp_path):
    rows = [f"{1767225600 + 60 * m},100,{30 if 200 <= m < 230 else 2}" for m in range(300)]
    (tmp_path / "counts.csv").write_text("\n".join(["time,trials,events", *reversed(rows)]))
    [alert] = json.loads(cli("backtest", tmp_path / "counts.csv", "--json").stdout)["alerts"]
    assert (alert["onset"], alert["fired_at"]) == ("2026-01-01T03:20:00Z", "2026-01-01T03:25:00Z")
    assert alert["resolved_at"] > "2026-01-01T03:50"


def test_backtest_replays_an_apps_stored_history(lite, clock):
    clock.now = system_clock()
    lite.send(*broken_retriever(clock.now))
    found = json.loads(cli("backtest", "--app", "desk", "--database", lite.url, "--json").stdout)
    assert {alert["series"] for alert in found["alerts"]} == {"empty_retrieval", "abstention"}

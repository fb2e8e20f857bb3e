"""Seeded, simulated counts for each minute, with a tenfold daily swing in volume.

Realistic traffic adds noise from minute to minute, slow noise, bursts of retries, and shifts in the
mix of an easy and a hard segment.
"""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, logit

from tidegauge.drift.counts import Counts, Floats

DAY = 1440


def traffic(
    rng: np.random.Generator,
    minutes: int,
    volume: float,
    rate: float,
    *,
    realistic: bool,
    incident: tuple[int, float] | None = None,
) -> Counts:
    """`incident` is the minute at which the rate steps, and its new value."""
    clock = np.arange(minutes)
    arrivals = volume * (1 + 9 / 11 * np.sin(2 * np.pi * (clock / DAY + rng.random())))
    shift = np.zeros(minutes)
    if incident:
        shift[incident[0] :] = logit(incident[1]) - logit(rate)
    shares, rates = np.ones((minutes, 1)), np.array([rate])
    if realistic:
        shift += _noise(rng, minutes)
        hard = np.full(minutes, 0.1)
        for start in rng.integers(0, minutes, rng.poisson(minutes / (3 * DAY))):
            hard[start : start + 240] = 0.5
        shares, rates = np.c_[1 - hard, hard], np.array([1, 5]) * rate / 1.4
    trials = rng.poisson(arrivals[:, None] * shares)
    events = rng.binomial(trials, expit(logit(rates) + shift[:, None]))
    if realistic:
        for start in rng.integers(0, minutes - 30, rng.poisson(2 * minutes / DAY)):
            retries = rng.integers(5, 16, rng.integers(1, 4))
            trials[start : start + len(retries), 0] += retries
            events[start : start + len(retries), 0] += retries
    segments = ["easy", "hard"][: len(rates)]
    return Counts.of(clock.repeat(len(rates)), segments * minutes, trials.ravel(), events.ravel())


def _noise(rng: np.random.Generator, minutes: int) -> Floats:
    """In log-odds: independent each minute, plus an AR(1) process with a two-hour memory."""
    fast, slow, memory = 0.3, 0.15, np.exp(-1 / 120)
    shocks = slow * np.sqrt(1 - memory**2) * rng.standard_normal(minutes)
    shocks[0] = slow * rng.standard_normal()
    wander = lfilter([1], [1, -memory], shocks)
    return fast * rng.standard_normal(minutes) + wander - (fast**2 + slow**2) / 2

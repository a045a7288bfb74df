"""When each tick's pulse really left the PCA9685.

The chip sends pulses to a beat of its own, so a new width waits up to 20 ms for the next one.
That wait drifts from tick to tick, and would pass for a servo's lag unless it is found first.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from controller.links.messages import TICK_S
from planning.motion import Array

MEAN_WAIT_S = TICK_S / 2
PULSE_HZ = (44.0, 57.0)
PHASES = 40


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each tick of one recording."""

    times_s: Array
    lateness: Array  # how much longer than the mean its pulse seemed to wait, times its weight
    weights: Array


def waits_s(recordings: Sequence[Evidence]) -> Array:
    """The waits that best fit the evidence. Recordings share a beat, give or take its drift."""
    step_hz = 1 / (5 * max(np.ptp(evidence.times_s) for evidence in recordings))
    rates_hz = np.arange(*PULSE_HZ, step_hz)
    misfits = sum(_misfits(evidence, rates_hz).min(axis=1) for evidence in recordings)
    rates_hz = rates_hz[np.argmin(misfits)] + step_hz * np.linspace(-1.5, 1.5, 19)
    waits = []
    for evidence in recordings:
        closer = _misfits(evidence, rates_hz)
        rate, phase = np.unravel_index(closer.argmin(), closer.shape)
        cycles = rates_hz[rate] * (evidence.times_s - evidence.times_s[0])
        waits.append((phase / PHASES - cycles) % 1 / rates_hz[rate])
    return np.concatenate(waits)


def _misfits(evidence: Evidence, rates_hz: Array) -> Array:
    """For each rate and phase of the pulses, (rates, PHASES), with the mean wait left free."""
    elapsed = PHASES * (evidence.times_s - evidence.times_s[0])
    total = evidence.weights.sum()
    centred = evidence.lateness - evidence.weights * evidence.lateness.sum() / total
    lateness, weights = np.empty((2, len(rates_hz), PHASES))
    for row, rate_hz in enumerate(rates_hz):
        parts = (rate_hz * elapsed).astype(int) % PHASES  # of a cycle, at each tick
        lateness[row] = np.bincount(parts, centred, PHASES)
        weights[row] = np.bincount(parts, evidence.weights, PHASES)
    places = np.arange(PHASES) / PHASES
    waits = (places - places[:, None] - 0.5 / PHASES) % 1 * TICK_S
    return weights @ waits**2 - (weights @ waits) ** 2 / total - 2 * lateness @ waits

from types import SimpleNamespace

import numpy as np
import pytest

from bringup.bench import collisions
from bringup.findings import dynamics_findings, reach_findings
from bringup.hanging import hanging_torques
from bringup.jaws import MOST_TRIALS, Search
from bringup.pulse_timing import MEAN_WAIT_S, Evidence, waits_s
from bringup.swings import choreograph
from config.calibration import JointCalibration, JointDynamics

SOUND = {
    "sag_deg_per_nm": 9,
    "play_deg": 2,
    "lag_ms": 60,
    "drag_ms": 30,
    "friction_nm": 0.1,
    "load_friction": 0.2,
    "armature_kg_m2": 0.01,
    "strength": 0.75,
    "speed": 0.85,
    "doubt": {"strength": 0.04},
}


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        ({}, []),
        ({"strength": 0.5}, ["servo-weak"]),
        ({"speed": 0.3}, ["servo-weak"]),
        ({"play_deg": 6}, ["backlash"]),
        ({"sag_deg_per_nm": 20}, ["joint-soft"]),
        ({"lag_ms": 200}, ["servo-slow"]),
    ],
)
def test_measured_dynamics_are_judged(robot, change, kinds):
    fit = SimpleNamespace(dynamics=JointDynamics(**SOUND | change), scatter_deg=0.4)
    assert [finding.kind for finding in dynamics_findings(robot, {"j1": fit})] == kinds


@pytest.mark.parametrize(
    ("centre_us", "us_per_deg", "kinds"),
    [(1710, -7.4, []), (1900, 7.4, ["horn-offset"]), (1500, 11.1, ["servo-gain"])],
)
def test_short_travel_is_blamed_on_the_horn_or_the_servo(robot, centre_us, us_per_deg, kinds):
    line = JointCalibration(centre_us=centre_us, us_per_deg=us_per_deg)
    assert [finding.kind for finding in reach_findings(robot, {"j1": line})] == kinds


@pytest.mark.parametrize("cuts_out_above", range(3, 16))
def test_the_search_never_keeps_a_squeeze_that_cuts_out(cuts_out_above):
    search = Search("g1", 1, 300, stall_counts=10, trial=23)
    for _ in range(MOST_TRIALS):
        if not search.is_over:
            search.note(search.trial <= cuts_out_above)
    assert cuts_out_above - 2 <= search.safe_counts < cuts_out_above


@pytest.mark.parametrize("pulse_hz", [47.1, 49.9, 50.004, 53.0])
def test_the_wait_for_each_pulse_is_found_in_noise(pulse_hz):
    times = 0.02 * np.arange(1500) + 0.008 * (np.arange(1500) // 100)
    true = (0.007 - times) % (1 / pulse_hz)
    lateness = true - MEAN_WAIT_S + np.random.default_rng(0).normal(0, 0.01, len(times))
    found = waits_s([Evidence(times, lateness, np.ones(len(times)))])
    assert np.median(abs(found - true)) < 0.002


@pytest.mark.parametrize("holder", [0, 1])
def test_the_swings_load_the_near_joints_without_hitting_or_stalling(robot, holder):
    ranges = np.outer([-118, 118], np.ones(4))
    angles = np.radians(np.vstack(choreograph(robot, holder, ranges)))
    loads = abs(hanging_torques(robot, holder, angles)).max(axis=0) / robot.servo.stall_torque_nm
    assert not any(collisions(robot, angles))
    assert loads.max() < 0.7
    assert (loads[2:] if holder else loads[:2]).min() > 0.3

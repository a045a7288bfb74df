"""The battery's sag in the simulator."""

import pytest

from config.scenario import load_scenario
from simulation.hardware import SimulatedHardware


def with_pack(robot, **figures):
    return robot.model_copy(update={"endurance": robot.endurance.model_copy(update=figures)})


@pytest.mark.parametrize(
    ("figures", "volts", "amps"),
    [
        ({"pack_resistance_ohm": 0.001}, 8.4, 5.0),
        ({"pack_resistance_ohm": 0.4}, 6.6, 4.5),  # Ohm's law, with the jaws' current falling too
        ({"pack_max_a": 4}, 6.7, 4.0),
    ],
)
def test_two_stalled_jaws_pull_a_weak_pack_down(robot, figures, volts, amps):
    robot = with_pack(robot, **figures)
    hardware = SimulatedHardware(robot, load_scenario("free-climb", robot))
    hardware.sleep_until(0.5)
    assert hardware.world.pack.volts == pytest.approx(volts, abs=0.6)
    assert hardware.world.pack.amps == pytest.approx(amps, abs=0.6)

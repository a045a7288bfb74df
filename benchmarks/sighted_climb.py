"""A climb by camera in the full simulation, with the map as it stood at each crossing."""

from contextlib import nullcontext
from dataclasses import dataclass, field

from pcrobot.climb_result import ClimbResult
from pcrobot.climbing import Setup, run_climb
from planning.problem import Obstacle


@dataclass
class Flight:
    result: ClimbResult | None = None
    looked_aside: bool = False
    # By true obstacle, when a gripper first set off over it: the time, the believed obstacles,
    # and how much higher than it was the robot took its own grip to be.
    crossings: dict = field(default_factory=dict)


def fly(setup: Setup, attachments=()) -> Flight:
    flight = Flight()
    solids = [Obstacle.from_settings(each) for each in setup.scenario.obstacles]

    def attach(rig, climber, _):
        def watch(tick):
            mission, state = climber.mission, tick.report.state
            flight.looked_aside |= (
                tick.report.phase == "look" and state.swinging and state.holder == 1
            )
            for index, solid in enumerate(solids):
                over = mission.target is not None and mission.target > solid.top(state.time_s + 2)
                if over and index not in flight.crossings:
                    truth = rig.simulation.world.truth()
                    grip = (truth.g1_mm, truth.g2_mm)[state.holder] / 1e3
                    drift = state.stance[state.holder] - grip
                    flight.crossings[index] = state.time_s, mission.navigator.obstacles, drift

        return nullcontext(watch)

    flight.result = run_climb(setup, [attach, *attachments])
    return flight

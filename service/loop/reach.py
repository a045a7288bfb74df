"""Refuse a height that a known fitting rules out, and find the nearest that it does not."""

import math
from dataclasses import replace

import numpy as np

from config.errors import InputError
from planning.motion import NoPlan
from planning.planner import plan
from planning.problem import Obstacle
from runtime.departure import header_for
from runtime.flight import Flight
from runtime.formats.header import SUPPORT_M
from runtime.resuming import Earlier
from runtime.session import Session

STEP_M, MOST_STEPS = 0.03, 10  # each way, in the search for another height


class NoWay(InputError):
    def __init__(self, words: str, nearest_mm: int | None = None) -> None:
        super().__init__(words)
        self.nearest_mm = nearest_mm


def check_way(session: Session, flight: Flight, earlier: Earlier) -> None:
    """Only a map can rule out a way beforehand, and only one on which nothing moves."""
    height, last = flight.stop_at, earlier.checkpoint
    assert height is not None
    problem = header_for(flight, session.robot, session.backend, None, earlier).problem
    if flight.uses_camera:  # which may yet find a way past what it has seen
        seen = (each.likeliest for each in last.obstacles)
        problem = replace(problem, obstacles=tuple(it for it in seen if _covers(it, height)))
    fittings = [each.likeliest for each in problem.obstacles]
    if not fittings or any(each.speed for each in fittings) or last.target is not None:
        return
    stance = last.stance
    span = math.copysign(np.clip(stance.stride, *problem.strides), stance.g2 - stance.g1)
    problem = replace(problem, start=stance.moved(1, stance.g1 + span))

    def why_not(goal: float) -> str | None:
        going = replace(problem, goal=goal, upward=goal >= stance.lower)
        found = session.jobs.submit(plan, going, flight.pace).result()
        return found.reason if isinstance(found, NoPlan) else None

    if (reason := why_not(height)) is None:
        return
    fitting = min(fittings, key=lambda each: abs(each.bottom() - height))
    lowest, highest = earlier.header.reach(flight.known_map)
    for steps in sorted(range(-MOST_STEPS, MOST_STEPS + 1), key=abs)[1:]:
        other = round(height + steps * STEP_M, 2)
        if lowest <= other <= highest and not _covers(fitting, other) and not why_not(other):
            raise NoWay(
                f"There is no way to {height * 1e3:.0f} mm, because of the obstacle from "
                f"{fitting.bottom() * 1e3:.0f} mm to {fitting.top() * 1e3:.0f} mm. The nearest "
                f"height that it can reach is {other * 1e3:.0f} mm.",
                round(other * 1e3),
            )
    raise NoWay(f"There is no way to that height: {reason}.")


def _covers(fitting: Obstacle, height: float) -> bool:
    return fitting.bottom() - SUPPORT_M < height < fitting.top() + SUPPORT_M

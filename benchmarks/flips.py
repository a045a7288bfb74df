"""Plan and time the same flips with this planner and with OMPL and TOPP-RA.

Run: python -m benchmarks.flips   (needs the `peers` extra)

The flips are those of the bundled scenarios. The peers get the same compiled collision check, the
same clearance and the same load limits. They are spared the extra room that this planner keeps.
A shortest path skims poses that a servo can barely hold, and is then very slow to follow. So the
peers run with several bounds on holding torque, and are credited with the best time and the best
duration among them.
"""

import statistics
import time
from collections.abc import Callable

import numpy as np
import toppra
from ompl import base, geometric, util
from toppra.constraint import DiscretizationType, LinearConstraint

from config.physics import GRAVITY
from config.robot import load_robot
from config.scenario import bundled_names, load_scenario
from planning import planner, swings
from planning.kernels.layout import POSE
from planning.kernels.library import bound
from planning.motion import Move, NoPlan
from planning.problem import Problem
from planning.scene import Scene
from planning.self_clearance import joint_ranges
from planning.validation import Task
from platforms import dynamics
from platforms.pole.chain import held_chain

RUNS, GRID_POINTS, TANGENT_PASSES = 5, 150, 6
HOLDING_BOUNDS, GIVE_UP_S = (0.78, 0.70, 0.62), 1.0


def flips() -> list[tuple[str, Problem, Move]]:
    robot, found = load_robot(), {}
    for name in bundled_names():
        problem = Problem.from_scenario(robot, load_scenario(name, robot))
        plan = planner.plan(problem, "fast")
        if isinstance(plan, NoPlan) or any(obstacle.speed for obstacle in problem.obstacles):
            continue
        for number, move in enumerate(plan.moves, 1):
            strides = round(move.before.stride, 4), round(move.after.stride, 4)
            alike = move.gripper, strides, move.target > move.origin, move.clearance < 0.05 and name
            if move.is_flip:
                found.setdefault(alike, (f"{name} {number}", problem, move))
    return list(found.values())


def ours(problem: Problem, move: Move, from_nothing: bool) -> tuple[float, float]:
    """Seconds to plan, and the flip's duration. No stored swing is reused as an answer."""
    swings.swing_in_the_open.cache_clear()
    if from_nothing:
        swings.open_flip.cache_clear()
    swing, began = move.swing, time.process_time()
    ends = swing.at([0, swing.duration])[0]
    found = swings.find_swing(Task(Scene.of(problem), swing.holder, swing.holder_at, *ends))
    assert found.fault is None
    return time.process_time() - began, found.swing.duration


def validity(problem: Problem, move: Move, limit: float) -> Callable[[base.State], bool]:
    at = move.swing.holder_at
    scene = Scene.of(problem).near(at, at, 0.0, 0.0)
    robot, pose = scene.mechanism.record(apart=(2, 3, 4)), np.zeros(1, POSE)
    robot["holder"], robot["sight"], pose["holder_at"] = (
        move.swing.holder,
        (0.004, 0.001, 0.001),
        at,
    )
    survey = bound("survey", robot, scene.pieces, pose)
    angles, gap, holding = (
        memoryview(a) for a in (pose["state"][0, 0], pose["gap"][0], pose["holding"])
    )
    clearance = scene.clearance

    def is_valid(state: base.State) -> bool:
        angles[0], angles[1], angles[2], angles[3] = state[0], state[1], state[2], state[3]
        survey()
        return gap[0] >= clearance and gap[1] > 0 and gap[2] > 0 and holding[0] < limit

    return is_valid


def ompl_path(problem: Problem, move: Move, holding: float) -> np.ndarray | None:
    space, bounds = base.RealVectorStateSpace(4), base.RealVectorBounds(4)
    for joint, (low, high) in enumerate(
        zip(*joint_ranges(Scene.of(problem).mechanism), strict=True)
    ):
        bounds.setLow(joint, low)
        bounds.setHigh(joint, high)
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(validity(problem, move, holding))
    setup.getSpaceInformation().setStateValidityCheckingResolution(0.002)  # about 1°
    ends = space.allocState(), space.allocState()
    for state, angles in zip(ends, move.swing.at([0, move.swing.duration])[0], strict=True):
        for joint, angle in enumerate(angles):
            state[joint] = angle
    setup.setStartAndGoalStates(*ends)
    setup.setPlanner(geometric.RRTConnect(setup.getSpaceInformation()))
    if not all(map(setup.getSpaceInformation().isValid, ends)):
        return None
    setup.solve(GIVE_UP_S)
    if not setup.haveExactSolutionPath():
        return None
    setup.simplifySolution()
    path = setup.getSolutionPath()
    path.interpolate(max(path.getStateCount(), 20))  # so that a spline through it stays near it
    return np.array([[state[joint] for joint in range(4)] for state in path.getStates()])


class Loads(LinearConstraint):
    """Torque, speed, their sum and the pull on the grip, in TOPP-RA's a·s̈ + b·ṡ² + c.

    The torque-speed line has a term in ṡ, which that form lacks. It is bounded by its tangent at
    `pace`, which is exact once `pace` has settled.
    """

    def __init__(self, problem: Problem, holder: int, path: toppra.SplineInterpolator) -> None:
        super().__init__()
        self.dof, self.identical = 4, True
        self.discretization_type = DiscretizationType.Collocation
        self.grid = np.linspace(*path.path_interval, GRID_POINTS)
        order, servo = slice(None, None, -1 if holder else 1), problem.robot.servo
        q, slope, bend = (path(self.grid, n)[:, order] for n in range(3))
        still, chain = np.zeros_like(q), held_chain(problem.robot, holder)
        cases = (
            (still, slope, np.zeros(3)),
            (slope, bend, np.zeros(3)),
            (still, still, (-GRAVITY, 0, 0)),
        )
        found = [dynamics.loads(chain, q, *case) for case in cases]
        self.torque = [one.torques / servo.stall_torque_nm for one in found]
        self.pull = [-one.base_wrench[:, :1] / problem.grip_margin for one in found[:2]]
        self.speed = slope / np.radians(servo.no_load_speed_deg_s)
        self.limit = problem.load_limit
        self.pace = 0.3 / abs(self.speed).max(axis=1, keepdims=True)

    def compute_constraint_params(self, path: object, gridpoints: object) -> tuple[object, ...]:
        (a, b, c), speed, sign = self.torque, abs(self.speed), np.sign(self.speed)
        none, line = np.zeros_like(a), speed / (2 * self.pace)
        a = np.hstack([a, -a, sign * a, none, self.pull[0]])
        b = np.hstack([b, -b, sign * b + line, speed**2 / self.limit, self.pull[1]])
        c = np.hstack([c, -c, sign * c + line * self.pace**2, none, none[:, :1]])
        return a, b, c, np.eye(17), np.full(17, self.limit), None, None


def theirs(problem: Problem, move: Move, holding: float) -> tuple[float, float]:
    """Seconds for the path and one pass of TOPP-RA, and the best duration after several."""
    began = time.process_time()
    points = ompl_path(problem, move, holding)
    if points is None:
        return np.inf, np.inf
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    distinct = np.r_[True, steps > 1e-6]
    path = toppra.SplineInterpolator(np.r_[0, np.cumsum(steps)][distinct], points[distinct])
    loads, spent, durations = Loads(problem, move.swing.holder, path), [], [np.inf]
    for _ in range(TANGENT_PASSES):
        solver = toppra.algorithm.TOPPRA([loads], path, gridpoints=loads.grid)
        pace = solver.compute_parameterization(0, 0)[1]
        spent.append(time.process_time() - began)
        if pace is None or not np.isfinite(pace).all():
            loads.pace /= 4
            continue
        durations.append(float(np.sum(2 * np.diff(loads.grid) / (pace[1:] + pace[:-1]))))
        loads.pace = np.maximum(pace, 0.01)[:, None]
    return spent[0], min(durations)


def main() -> None:
    util.setLogLevel(util.LogLevel.LOG_NONE)
    util.RNG.setSeed(1)
    print(f"{'flip':22} {'planning, ms':>26} {'duration, s':>20}")
    print(f"{'':22} {'ours':>7} {'uncached':>9} {'peers':>8} {'ours':>10} {'peers':>9}")
    rows = []
    for name, problem, move in flips():
        cold, warm = ([ours(problem, move, fresh) for _ in range(RUNS)] for fresh in (True, False))
        peers = [[theirs(problem, move, most) for _ in range(RUNS)] for most in HOLDING_BOUNDS]
        (a, ours_s), (b, _) = np.median([warm, cold], axis=1)
        c, peers_s = np.median(peers, axis=1).min(axis=0)
        rows.append((a * 1e3, b * 1e3, c * 1e3, ours_s, peers_s))
        print("{:22} {:7.1f} {:9.1f} {:8.1f} {:10.2f} {:9.2f}".format(name, *rows[-1]))
    print("{:22} {:7.1f} {:9.1f} {:8.1f} {:10.2f} {:9.2f}".format("median", *np.median(rows, 0)))
    times, savings = [row[0] / row[2] for row in rows], [1 - row[3] / row[4] for row in rows]
    print(
        f"planning time: median {statistics.median(times):.2f} of the peers', "
        f"worst {max(times):.2f}; target 1 or less, met by {sum(t <= 1 for t in times)} "
        f"of {len(rows)}\n"
        f"duration: median {statistics.median(savings):.0%} shorter, "
        f"worst {min(savings):.0%}; target 20% or more, met by {sum(s >= 0.2 for s in savings)}"
    )


if __name__ == "__main__":
    main()

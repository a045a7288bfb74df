"""What a robot believes at the start of a scenario, and where its plans then take it."""

from dataclasses import replace

from config.scenario import load_scenario
from planning.belief import Belief
from planning.model import RobotModel
from planning.motion import NoPlan
from planning.navigation import decide
from planning.odometry import Odometry
from planning.planner import start_of
from planning.problem import Pace, Problem


def believed(robot, *obstacles, name="free-climb", calibration=None, climbed=0.0, **changes):
    scenario = load_scenario(name, robot)
    problem = Problem.from_scenario(robot, scenario, **{"highest": 10.0, **changes})
    problem = replace(problem, obstacles=obstacles or problem.obstacles)
    problem = replace(problem, upward=problem.direction > 0)
    model = RobotModel.of(robot, calibration, scenario.pole)
    odometry = Odometry.mounted(problem.start.middle - climbed, 0.0, 0.005, own_map=False)
    odometry, _ = odometry.moved(problem.start.middle, 0.0)
    return Belief(problem, Pace.FAST, model, start_of(model.posed(problem)), odometry)


def steps(belief):
    """Each action to the goal, with the belief that it starts from."""
    while leg := decide(belief):
        assert not isinstance(leg, NoPlan), leg.reason
        for action in leg:
            yield belief, action
            belief = belief.after(action)

import pytest

from config.robot import load_robot
from config.scenario import load_scenario
from planning.problem import Problem, Stance


@pytest.fixture
def bundled(robot):
    def problem(name, robot=robot, **changes):
        return Problem.from_scenario(robot, load_scenario(name, robot), **changes)

    return problem


@pytest.fixture
def climb(robot):
    """A problem on a 3 m wooden pole."""

    def problem(g1, g2, goal, *obstacles, **changes):
        fields = {"robot": robot, "grip_margin": 15.4, "highest": 3.0, **changes}
        return Problem(start=Stance(g1, g2), goal=goal, obstacles=obstacles, **fields)

    return problem


@pytest.fixture
def robot_with(tmp_path):
    def load(settings):
        (tmp_path / "robot.toml").write_text(settings)
        return load_robot(tmp_path / "robot.toml")

    return load

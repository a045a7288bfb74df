"""The inspection's strip, read back from its file after a climb."""

import pytest

from benchmarks import strip
from config.pole import Pole
from config.robot import load_robot
from simulation.camera import scenery
from tests.thorough import sampled


@pytest.fixture(autouse=True)
def painted(monkeypatch):
    monkeypatch.setattr(scenery, "build_scenery", strip.painted(scenery.build_scenery))


@pytest.mark.parametrize("mark_mm", sampled([360, 420, 500, 540, 580, 620, 660], 540))
def test_a_mark_that_the_robot_starts_over_is_at_its_height(tmp_path, mark_mm):
    course = strip.course(0, climb_mm=700)
    mark = course.marks[0].model_copy(update={"bottom_mm": mark_mm})
    course = course.model_copy(update={"marks": (mark,)})
    _, _, (error_mm,), robot_rows = strip.inspect(course, mark_mm, True, tmp_path)
    assert abs(error_mm) < 10 and robot_rows == 0


@pytest.mark.parametrize(("by_map", "seed"), sampled([(True, 62), (False, 1), (False, 33)], True))
def test_three_metres_are_covered_at_their_true_heights(tmp_path, by_map, seed):
    """In the first, g1's IMU is once a degree out. In the last, a mark is taken for a fitting."""
    result, seen, errors_mm, robot_rows = strip.inspect(strip.course(seed), seed, by_map, tmp_path)
    assert result.outcome == "reached" and seen > 0.95 and robot_rows == 0
    assert max(map(abs, errors_mm)) < 10


@pytest.mark.thorough
def test_the_ends_of_views_of_a_shiny_pole_do_not_pass_for_an_error_of_aim(tmp_path, monkeypatch):
    (tmp_path / "robot.toml").write_text('[gripper]\npads = "rubber"\n')
    monkeypatch.setattr(strip, "load_robot", lambda: load_robot(tmp_path / "robot.toml"))
    pole = Pole(material="aluminium", length_mm=4000, diameter_mm=45, top_diameter_mm=34)
    course = strip.course(75).model_copy(update={"pole": pole})
    _, _, errors_mm, _ = strip.inspect(course, 75, True, tmp_path)
    assert max(map(abs, errors_mm)) < 10

"""The inspection's strip, read back from its file after a climb."""

import pytest

from benchmarks import strip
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


@pytest.mark.parametrize(("by_map", "seed"), sampled([(True, 1), (False, 1), (False, 33)], True))
def test_three_metres_are_covered_at_their_true_heights(tmp_path, by_map, seed):
    """In the last, a mark is taken for a slight fitting, which must not hide it."""
    result, seen, errors_mm, robot_rows = strip.inspect(strip.course(seed), seed, by_map, tmp_path)
    assert result.outcome == "reached" and seen > 0.95 and robot_rows == 0
    assert max(map(abs, errors_mm)) < 10

import mujoco
import numpy as np
import pytest

from config.scenario import KINDS, Obstacle, Scenario
from planning.problem import Obstacle as Planned
from simulation.build import AS_DESIGNED
from simulation.camera.scenery import build_scenery
from simulation.fittings import solids_of
from simulation.poles import random_fitting
from simulation.world import World

BOX = {"bottom_mm": 900, "height_mm": 20, "width_mm": 40}


def scenario_with(**things):
    pole = {"material": "wood", "length_mm": 2000, "diameter_mm": 25}
    places = {"start": {"g1_mm": 500, "g2_mm": 300}, "goal": {"height_mm": 1200}}
    return Scenario.model_validate({"pole": pole, **places, **things})


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_fitting_reaches_the_ends_of_its_box_and_no_farther(kind):
    for seed in range(10):
        fitting = random_fitting(np.random.default_rng(seed), kind, 900)
        solids = solids_of(fitting, scenario_with().pole)
        along, out, _ = 1e3 * np.vstack([solid.corners for solid in solids]).T
        ends = along.min(), along.max(), out.max()
        assert ends == pytest.approx((900, 900 + fitting.height_mm, fitting.width_mm))
        assert (out.min() < -25) == Planned.from_settings(fitting).collar


@pytest.mark.parametrize(("kind", "reach_mm"), [("Box", 40), ("bracket", 3)])
def test_the_physics_has_the_true_shape(robot, kind, reach_mm):
    world = World(robot, scenario_with(obstacle=[BOX | {"kind": kind}]), AS_DESIGNED)
    start, inward = np.array([0.915, 0.1, 0]), np.array([0, -1.0, 0])
    met = mujoco.mj_ray(world.model, world.data, start, inward, None, 1, -1, np.zeros(1, np.int32))
    assert 100 - met * 1e3 == pytest.approx(reach_mm, abs=0.1)


def test_a_mark_is_drawn_but_is_not_there_to_be_hit(robot):
    bare, marked = scenario_with(), scenario_with(mark=[{"bottom_mm": 900, "height_mm": 20}])
    (drawn,) = build_scenery(robot, marked, "indoors", np.random.default_rng(0)).marks
    assert drawn.span == pytest.approx((0.9, 0.92))
    assert len({World(robot, each, AS_DESIGNED).model.ngeom for each in (bare, marked)}) == 1


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        (BOX | {"kind": "nail"}, "hose-clamp"),
        ({"kind": "bolt", "polygon_mm": [[0, 0], [9, 0], [0, 9]]}, "polygon_mm"),
    ],
)
def test_a_wrong_kind_is_explained(keys, advice):
    with pytest.raises(ValueError, match=advice):
        Obstacle.model_validate(keys)

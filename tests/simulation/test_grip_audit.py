"""The truth's own check of every grip, against grips that are pulled until they slide."""

import numpy as np
import pytest

from simulation.build import draw_build
from simulation.grip_audit import Looks
from simulation.world import World
from simulation.world_format import GripState

ORDINARY = draw_build(np.random.default_rng(3)).as_table() | {"site": {}}


@pytest.mark.parametrize("material", ["wood", "iron"])
@pytest.mark.parametrize("inverted", [False, True])
def test_the_margin_falls_to_one_as_a_pull_comes_to_slide_the_grip(mounted, material, inverted):
    rig = mounted(pole={"material": material}, inverted=inverted, **ORDINARY)
    rig.set_jaw("g1", 35, 0.2)
    for joint in ("j0", "j1", "j2", "j3"):
        rig.world.jam(joint)
    history = [rig.open("g2", 1)]
    while history[-1].grip_margin >= 1:
        rig.world.pull("a2", len(history) / 2)
        history.append(rig.wait(0.1))
    unloaded, holding, sliding = history[0], history[-2], history[-1]
    assert unloaded.grip_margin > 1.4
    assert holding.grip_margin < 1.25
    assert holding.g1_mm - sliding.g1_mm > 0.5
    assert holding.slip_mm < 5 and rig.wait(1).g1_mm < holding.g1_mm - 5


def test_the_margin_shows_a_near_miss_before_anything_slips(mounted):
    sound, poor = (mounted(gripper={"friction_scale": s}).open("g2", 1) for s in (1, 0.45))
    assert sound.slip_mm < 0.5 and poor.slip_mm < 0.5
    assert sound.grip_margin > 2 and 1 <= poor.grip_margin < 1.5


def test_there_is_no_margin_while_both_grippers_hold(mounted):
    assert mounted().wait(0.5).grip_margin is None


def test_a_release_is_unproved_until_the_other_gripper_has_carried_the_robot(mounted):
    rig = mounted()
    rig.wait(0.5)
    assert rig.open("g2").unproved_releases == 1  # each had carried only a share
    rig.set_jaw("g2", 30)
    assert rig.open("g2").unproved_releases == 1  # g1 has now carried it all
    rig.set_jaw("g2", 30)
    assert rig.open("g1").unproved_releases == 2  # g2 has carried nothing since it closed


def test_a_pull_of_the_robots_weight_proves_a_sound_grip_and_not_a_slick_one(mounted):
    def unproved(friction):
        rig = mounted(patch=[{"bottom_mm": 700, "height_mm": 200, "friction": friction}])
        rig.world.pull("a3", 14)
        rig.wait(0.3)
        rig.world.pull("a3", 0)
        return rig.open("g1", 0.1).unproved_releases

    assert (unproved(0.6), unproved(0.05)) == (0, 1)


def test_a_reopened_world_keeps_its_proofs_and_reports_only_its_own_command(robot, mounted):
    rig = mounted()
    rig.open("g2")
    before = rig.set_jaw("g2", 30)
    state = rig.world.snapshot()
    rig.world = World(robot, rig.scenario)
    rig.world.restore(state)
    assert before.grip_margin and rig.wait(0.2).grip_margin is None
    assert before.unproved_releases == 1 and rig.open("g2").unproved_releases == 0


def test_the_highest_point_is_the_lower_grippers_and_outlasts_a_fall(mounted):
    rig = mounted()
    rig.pulses = [None] * 6
    assert rig.wait(1).highest_mm == pytest.approx(600, abs=1)


@pytest.mark.parametrize(("slid_mm", "is_kept"), [(2, True), (4, False)])
def test_each_proof_lasts_until_the_grip_has_slid_from_where_it_was_given(
    mounted, slid_mm, is_kept
):
    """An earlier and lighter one, from farther back, does not take the later with it."""
    audit, grip, looks = mounted().world._ground_truth._audit, GripState((0.5, 0, 0)), Looks()
    for place_mm, pull_off in ((502, 5.0), (500, 20.0), (500 - slid_mm, 1.0)):
        looks.places.extend([(place_mm / 1e3, 0, 0)] * 3)
        looks.loads.extend([(10.0, 0.0, pull_off, pull_off)] * 3)
        audit._note_borne(0, grip, looks)
    assert grip.proved[0] == (20.0 if is_kept else 1.0)

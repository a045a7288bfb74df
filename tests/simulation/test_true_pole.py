"""Real poles: taper, patches, lean and the ground, and the hand that is kept under a robot."""

import pytest

from config.errors import InputError
from config.pole import Pole
from config.scenario import Goal, check_suits

IRON = {"material": "iron"}


def test_a_poles_size_follows_its_taper():
    pole = Pole(material="wood", length_mm=2000, diameter_mm=40, top_diameter_mm=20)
    assert [pole.size_at(mm)[0] for mm in (-5, 500, 2000, 3000)] == [40, 35, 20, 20]
    with pytest.raises(ValueError, match="for a round pole"):
        Pole(material="wood", length_mm=2000, section_mm=(27, 17), top_diameter_mm=20)


@pytest.mark.parametrize("size", [{"diameter_mm": 114}, {"diameter_mm": 12}])
def test_the_simulator_never_makes_jaws_beyond_their_range(mounted, size):
    with pytest.raises(InputError, match="the jaws hold 15 to 50 mm"):
        mounted(pole=size)


def test_a_taper_is_refused_only_where_the_robot_is_to_go(robot, mounted):
    scenario = mounted(pole={"top_diameter_mm": 10}).scenario
    check_suits(scenario, robot, "s.toml")
    with pytest.raises(InputError, match=r"12\.5 mm thick at a height of 2500 mm"):
        check_suits(scenario.model_copy(update={"goal": Goal(height_mm=2500)}), robot, "s.toml")


@pytest.mark.parametrize("diameter", [15, 50])
def test_the_jaws_hold_at_both_ends_of_their_range(mounted, diameter):
    assert mounted(pole={"diameter_mm": diameter}).open("g2", 1).slip_mm < 0.5


def test_a_jaw_meets_a_taper_later_where_it_is_thinner(mounted):
    taper = {"diameter_mm": 45, "top_diameter_mm": 15, "length_mm": 1500}
    rig = mounted(pole=taper)
    assert rig.wait(0.5).slip_mm < 0.1
    lower, upper = rig.world.angles()[4:]
    assert upper - lower == pytest.approx(4 * 1.07 / 48, rel=0.1)  # 4 mm, over the jaws' lever


def test_a_gripper_slides_through_a_slippery_patch_and_no_farther(mounted):
    rig = mounted(patch=[{"bottom_mm": 590, "height_mm": 50, "friction": 0.1}])
    assert rig.wait(0.5).slip_mm < 0.1
    assert 560 < rig.open("g2", 2).g1_mm < 590


def test_a_falling_robot_lands_on_the_ground(mounted):
    rig = mounted()
    rig.open("g1", 0)
    truth = rig.open("g2", 2)
    assert truth.fell and "the ground" in truth.first_collision
    assert min(truth.g1_mm, truth.g2_mm) > -30 and truth.grip_margin == 0


def test_touching_the_ground_is_a_collision_without_a_fall(mounted):
    truth = mounted(at_mm=52).wait(0.1)
    assert "the ground" in truth.first_collision and not truth.fell


@pytest.mark.parametrize("lean_deg", [0, 30, -30])
def test_a_robot_creeps_toward_the_underside_of_a_round_pole(mounted, lean_deg):
    truth = mounted(pole=IRON | {"lean_deg": [0, lean_deg]}).open("g2", 2)
    if lean_deg:
        assert truth.crept_deg * lean_deg > 0 and abs(truth.crept_deg) > 20
    else:
        assert abs(truth.crept_deg) < 0.2


def test_a_hand_catches_a_robot_that_slips_and_that_is_no_fall(mounted):
    rig = mounted(patch=[{"bottom_mm": 0, "height_mm": 700, "friction": 0.1}])
    rig.world.hand.hold_under()
    rig.wait(0.5)
    assert not rig.world.hand.state.caught
    truth = rig.open("g2", 2)
    assert rig.world.hand.state.caught and truth.g1_mm > 550
    assert (truth.fell, truth.grip_margin, truth.unproved_releases) == (False, None, 0)
    rig.world.hand.take_away()
    assert rig.wait(2).fell


def test_a_hand_carries_nothing_while_the_grip_is_sound(mounted):
    guarded, bare = mounted(), mounted()
    guarded.world.hand.hold_under()
    assert guarded.open("g2", 1).g2_mm == bare.open("g2", 1).g2_mm


def test_a_robot_that_is_mounted_within_the_ground_has_collided(mounted):
    rig = mounted(pole={"lean_deg": [45, 45]}, site={"lean_deg": [30, 30]})
    assert "the ground" in rig.wait(1).first_collision

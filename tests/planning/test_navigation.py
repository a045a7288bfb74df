"""The feasibility model and the navigator, with no physics."""

import itertools
import math
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from config.calibration import Calibration, JointDynamics
from config.parts import JOINTS
from config.tuning.control import Caution
from planning.feasibility import Feasibility, _flip_load
from planning.grip import Capacity, GripBelief, GripLoad
from planning.journey import Journey
from planning.kernels.layout import OBSTACLE
from planning.kinematics import Chain
from planning.loads import joint_torques
from planning.model import RobotModel
from planning.motion import TICK_S, NoPlan, Rest
from planning.moves import Miss, Step
from planning.navigation import _toward_blockage, decide, land, recheck, set_off
from planning.odometry import Odometry
from planning.problem import Obstacle, Stance
from planning.pull import Pulls
from planning.retime import _within_pack, demand, unsupported_gaps
from planning.scene import Scene
from planning.search import Router
from planning.self_clearance import joint_ranges
from planning.touch import stroke_for
from tests.planning.beliefs import believed, steps
from tests.thorough import sampled


def drawn(robot, seed):
    rng = np.random.default_rng(seed)
    joint = JointDynamics(
        sag_deg_per_nm=rng.uniform(2.5, 8),
        play_deg=rng.uniform(0.3, 1.3),
        lag_ms=rng.uniform(0, 20),
        strength=rng.uniform(0.88, 1.05),
        speed=rng.uniform(0.85, 1.05),
        friction_nm=rng.uniform(0.04, 0.12),
        load_friction=rng.uniform(0.08, 0.2),
        drag_ms=rng.uniform(10, 30),
        armature_kg_m2=rng.uniform(0.004, 0.012),
    )
    boxes = (
        Obstacle.box(foot + rng.uniform(0, 0.2), *rng.uniform(0.01, 0.08, 2)) for foot in (1.3, 2.0)
    )
    ends = [(Stance(0.7, 0.9), 2.5), (Stance(2.7, 2.9), 0.9)][seed % 2]
    return believed(
        robot,
        *boxes,
        calibration=Calibration(dynamics=dict.fromkeys(JOINTS, joint)),
        climbed=rng.uniform(0, 4),
        start=ends[0],
        goal=ends[1],
    )


@pytest.mark.parametrize("seed", sampled(range(24), 0, 1, 2, 3))
def test_while_nothing_changes_no_planned_move_is_refused_or_slowed(robot, seed):
    """These are the executive's two gates: the check before a move, and the guard on letting go."""
    made = list(steps(drawn(robot, seed)))
    assert len(made) > 7
    for belief, planned in made:
        played = recheck(belief, planned)
        assert played and len(played.path) == len(planned.path)
        rules = Feasibility(belief, played.caution)
        asked = demand(rules.scene, played.holder, played.path)
        assert played.proof.margin_over(asked) > 1
        if played.pull:
            assert played.pull.borne(np.zeros((2, 4))).margin_over(played.proof) >= 1


def test_a_path_is_checked_as_it_will_be_played(robot):
    belief = believed(robot, name="paper-single-step")
    crossing = next(action for _, action in steps(belief) if action.target > 0.6)
    belief = next(before for before, action in steps(belief) if action.target > 0.6)
    assert recheck(belief, crossing)
    in_the_way = Obstacle.box(crossing.target - 0.01, 0.02, 0.02)
    problem = replace(belief.problem, obstacles=(in_the_way,))
    assert recheck(replace(belief, problem=problem), crossing) is None


def test_a_path_that_is_bent_to_an_uneven_stance_keeps_the_battery_off_its_link(robot):
    for belief, planned in list(steps(believed(robot)))[:3]:
        chain = Feasibility(belief, 1.0).scene.mechanism.chain
        sag = np.array([-0.09, 0.09, 0.09, -0.09])
        uneven = chain.reseat(belief.rest.angles + sag, belief.rest.stance)
        played = recheck(replace(belief, rest=replace(belief.rest, angles=uneven)), planned)
        assert played is None or played.path[:, 0].min() > np.radians(-90)


def test_a_weak_grip_swings_more_gently_and_passes_restore_it(robot):
    belief = believed(robot)
    rated = belief.model.grip.rated

    def flip_after(grips):
        model = belief.model.having_learnt(grips=grips)
        return next(a for _, a in steps(replace(belief, model=model)) if a.is_flip and a.holder)

    failed = restored = GripBelief().after_pull(rated, GripLoad(2.1, 4.5), gave=True)
    for _ in range(12):
        tried = belief.model.having_learnt(grips=restored).allowed(0.0)
        restored = restored.after_pull(rated, tried, gave=False)
    usual, gentle, again = map(flip_after, (GripBelief(), failed, restored))
    assert gentle.asked.moment < 0.9 * min(usual.asked.moment, again.asked.moment)
    assert len(gentle.path) > max(len(usual.path), len(again.path))


def test_a_pull_that_the_joints_cannot_make_hard_enough_is_not_held_against_the_grip(robot):
    rated = believed(robot).model.grip.rated
    assert GripBelief().after_pull(rated, GripLoad(1.0, 4.5), gave=False).moment.share(0) >= 1


def test_a_grip_that_cannot_bear_a_flip_inches_along(robot):
    belief = believed(robot, goal=0.8)
    grips, rated = GripBelief(), belief.model.grip.rated
    for _ in range(3):
        grips = grips.after_pull(rated, GripLoad(1.45, 4.5), gave=True)
    made = [a for _, a in steps(replace(belief, model=belief.model.having_learnt(grips=grips)))]
    assert len(made) > 4 and not any(action.is_flip and action.holder for action in made)


def test_a_near_obstacle_that_cannot_be_crossed_is_blamed_before_a_far_one(robot):
    obstacles = Obstacle.box(0.8, 0.25, 0.1), Obstacle.box(4.0, 0.05, 0.05)
    refusal = set_off(believed(robot, *obstacles, goal=4.5))
    assert refusal.obstacle == 0 and "counts" not in refusal.reason


@pytest.mark.parametrize(("height", "feels"), [(0.02, False), (0.1, True)])
def test_a_vague_robot_crosses_widely_or_else_feels_its_way(robot, height, feels):
    obstacle = Obstacle.box(3.7, height, 0.03)
    belief = believed(robot, obstacle, start=Stance(3.0, 3.2), goal=4.2, climbed=2.0)
    made = [action for _, action in steps(belief)]
    assert any(action.touch for action in made) == feels
    assert feels or all(not 3.66 < action.target < 3.79 for action in made)


@pytest.mark.parametrize(("speed", "above"), [(0.0, True), (-0.02, False)])
def test_an_open_gripper_does_not_land_where_an_obstacle_is_about_to_slide(robot, speed, above):
    belief = believed(robot, Obstacle.box(1.27, 0.02, 0.06, speed), start=Stance(0.995, 1.15))
    rest = Rest(Stance(0.995, 1.15), np.radians([-60, -10, -40, -43]), 0.0, 0, aloft=True)
    action = land(replace(belief, rest=rest))[0]
    assert action.lands and (action.target > 0.995 if above else action.target < 1.15)


@pytest.mark.parametrize("caution", [1.0, 0.5, 0.0])
def test_a_great_doubt_of_its_place_is_kept_clear_of_at_any_usual_caution(robot, caution):
    block = Obstacle.box(3.7, 0.02, 0.03)
    belief = believed(robot, block, start=Stance(3.0, 3.2), goal=4.2, climbed=3.0)
    (kept_out,) = Feasibility(belief, caution).problem.obstacles
    room = block.bottom() - kept_out.bottom() + belief.problem.clearance
    assert room > 2.45 * belief.sigma_to(block) > 0.04


def test_a_jam_stops_clear_of_the_obstacles_only_as_swings_are_slowed(robot):
    belief = believed(robot, name="cluttered")
    scene = Scene.of(belief.model.posed(belief.problem))

    def least_gap(action, angles):
        """With each joint in turn stuck at each tick, and the others running on for 0.1 s."""
        jammed = np.where(np.eye(4, dtype=bool), angles[:-5, None], angles[5:, None])
        return scene.survey(jammed, action.holder, action.swing.holder_at)["gap"][
            ..., OBSTACLE
        ].min()

    made = [action for _, action in steps(belief) if action.lands]
    unslowed = [each.swing.at(np.arange(0, each.swing.duration, TICK_S))[0] for each in made]
    played = min(least_gap(action, action.path) for action in made)
    assert played > 0.002 and played > min(map(least_gap, made, unslowed)) + 0.003


@pytest.mark.parametrize("figure", ["pack_max_a", "pack_resistance_ohm"])
def test_a_swing_is_slowed_until_its_current_is_within_the_packs(robot, figure):
    def flip(robot):
        return next(a for _, a in steps(believed(robot)) if a.is_flip and a.holder)

    usual, servo, pack = flip(robot), robot.servo.of("j0"), robot.endurance
    angles, *motion = usual.swing.at(np.linspace(0, usual.swing.duration, 80))
    resting = joint_torques(robot, 1, angles, *np.zeros_like(motion))
    swinging = joint_torques(robot, 1, angles, *motion) - resting

    def peak_amps(rates):
        torques = abs(resting + rates**2 * swinging) + servo.gear_friction_nm
        return (1 + torques.sum(1).max() / servo.stall_torque_nm) * pack.servo_stall_a

    limit_a = (3 * peak_amps(0) + peak_amps(1)) / 4
    value = limit_a if figure == "pack_max_a" else pack.most_sag_v / limit_a
    weak = robot.model_copy(update={"endurance": pack.model_copy(update={figure: value})})
    assert peak_amps(_within_pack(RobotModel.of(weak), resting, swinging)[:, None]) <= limit_a

    def peak_played(path):
        speeds = np.gradient(path, TICK_S, axis=0)
        accelerations = np.gradient(speeds, TICK_S, axis=0)
        return abs(joint_torques(robot, 1, path, speeds, accelerations)).sum(1).max()

    assert peak_played(flip(weak).path) < peak_played(usual.path)


def test_a_pull_begins_with_a_tug_only_where_open_jaws_would_hit_something(robot):
    def tug(*obstacles):
        belief = believed(robot, *obstacles, start=Stance(0.73, 0.5), goal=1.2)
        return next(action.pull for _, action in steps(belief) if action.holder == 0).tug

    assert tug() is None
    assert tug(Obstacle.box(0.62, 0.055, 0.1)) is not None


@pytest.mark.parametrize("tested", [0, 1])
def test_a_pull_leaves_a_cramped_joint_room_to_stray(robot, tested):
    rules, angles = Feasibility(believed(robot), 1.0), np.radians([-80, -29, -27, -44])
    pull = Pulls(rules.scene, rules.model, tested, angles).to_prove(GripLoad(2, 5), gently=False)
    chain, (lowest, _) = rules.scene.mechanism.chain, joint_ranges(rules.scene.mechanism)
    assert chain.jacobian(angles, tested)[1:] @ pull.rock == pytest.approx([0, -1], abs=1e-6)
    assert pull.most_rock > np.radians(4)
    assert (angles + pull.most_rock * pull.rock > lowest + np.radians(1)).all()
    near, far = pull.within_range(angles, np.outer([0.01, 1], pull.rock))
    assert near == pytest.approx(angles + 0.01 * pull.rock)
    assert far == pytest.approx(angles + pull.most_rock * pull.rock)


def test_a_grip_that_cannot_be_trusted_with_a_flip_is_named_with_its_cure(robot):
    belief = believed(robot, name="paper-multistep")
    needs = Feasibility(belief, 1.0).needs()
    grips = belief.model.experience.grips
    for _ in range(6):
        grips = grips.after_failure(belief.model.grip.rated, needs.hanging.times(1.5))
    belief = replace(belief, model=belief.model.having_learnt(grips=grips))
    while not isinstance(leg := decide(belief), NoPlan):
        assert leg and not any(action.is_flip for action in leg)
        belief = belief.after(leg[0])
    assert "for a flip" in leg.reason and "rubber pads" in leg.reason
    near_miss = property(lambda _: Miss("holding", 0.01), lambda *_: None)
    with patch.object(Journey, "miss", near_miss, create=True):
        assert "rubber pads" in decide(belief).reason


def test_a_lean_toward_the_pole_does_not_hide_the_twist_of_a_sideways_one(robot):
    belief = believed(robot, name="iron-descent")

    def twist_n(lean):
        model = belief.model.having_learnt(lean=lean, sideways=0.05)
        scene = Feasibility(replace(belief, model=model), 1.0).scene
        arch = scene.mechanism.chain.seated(Stance(0.2, 0.0))
        force = scene.survey(arch, 1, 0.0)["force"]
        return np.sqrt(force**2 - (9.81 * robot.mass_kg * np.cos(lean)) ** 2)

    assert min(twist_n(-0.3), twist_n(0.3)) > 0.9 * twist_n(0.0) > 2


def test_room_is_left_for_where_a_gripper_comes_down_even_with_no_doubt_of_its_place(robot):
    block = Obstacle.box(0.7, 0.02, 0.03)
    belief = replace(believed(robot, block), odometry=Odometry.mounted(0.4, 0.0, 0.0, True))
    (kept_out,) = Feasibility(belief, 1.0).problem.obstacles
    room = kept_out.top() - block.top() + belief.problem.clearance
    assert room > 2.8 * belief.model.straying > belief.problem.clearance


def test_a_grip_near_its_limit_is_counted_as_creeping_faster():
    start = Odometry.mounted(0.4, 0.0, 0.0, own_map=False)
    (easy, little), (hard, much) = (start.moved(0.6, 10.0, strain=each) for each in (0.5, 1.0))
    assert much < 2 * little < 0 and hard.doubt > easy.doubt


def test_a_pull_spares_a_joint_that_may_be_weaker_than_it_has_shown(robot):
    belief = believed(robot)
    model = belief.model.having_learnt(strength=0.76, weak_joints=(0,))
    pulls = Pulls(Feasibility(belief, 1.0).scene, model, 0, belief.rest.angles)
    torques = abs(pulls._hanging + pulls._pushes)[:, 0]
    assert torques.max() < 0.6 * model.joints[0].stall_torque


def test_a_journey_whose_routes_never_arrive_is_given_up(robot, monkeypatch):
    rules = Feasibility(believed(robot), 1.0)
    router, routes = Router(rules, rules.problem, 0.005), itertools.count()

    def on_the_spot(rest):
        assert next(routes) < 50, "it would go on for ever"
        return [Step(0, rest.stance.g1 + 0.01 * (-1) ** round(rest.stance.g1 * 100))]

    monkeypatch.setattr(router, "route", on_the_spot)
    journey = Journey(rules, router)
    assert not journey.run(3) and journey.miss is None


def test_passed_pulls_buy_brisker_flips_only_for_a_grip_that_is_rated_as_ample(robot):
    def moment_asked(rated, learnt):
        belief = believed(robot, start=Stance(2.7, 2.9), goal=0.5)
        grip = replace(belief.model.grip, rated=belief.model.grip.rated._replace(moment=rated))
        grips = GripBelief(moment=Capacity(math.log(learnt / rated), 0.03**2))
        model = replace(belief.model, grip=grip).having_learnt(grips=grips)
        return max(each.asked.moment for each in decide(replace(belief, model=model)))

    assert moment_asked(rated=1.9, learnt=3.6) < 0.95 * moment_asked(rated=3.6, learnt=3.6)


def test_a_path_that_brings_a_bare_part_near_the_pole_is_refused(robot):
    belief, planned = next(steps(believed(robot)))
    rules, holder = Feasibility(belief, 1.0), planned.holder
    rng = np.random.default_rng(0)
    poses = rng.uniform(*joint_ranges(rules.scene.mechanism), (20000, 4))
    gaps = unsupported_gaps(rules.scene, holder, poses)
    grazing = poses[(gaps > 0.0002) & (gaps < rules.straying)]
    assert len(grazing) > 5
    assert not isinstance(rules.checked(belief.rest, planned), Miss)
    for pose in grazing[:5]:
        path = planned.path.copy()
        path[len(path) // 2] = pose
        with patch("planning.feasibility.demand", return_value=planned.asked):
            assert rules.checked(belief.rest, replace(planned, path=path)).fault == "pole"


def test_a_flip_back_from_a_look_spares_the_joints_more_than_a_landing_ahead(robot):
    """Held out at full stretch, a soft joint sags, which loads it more."""
    belief = believed(robot, start=Stance(0.57, 0.8))
    proof = GripLoad(4.0, 8.0)
    rest = Rest(Stance(0.85, 0.8), np.radians([72, 83, 42, -1]), 0.0, 1, True, proof)
    rules = Feasibility(replace(belief, rest=rest), 1.0)
    action, scene = rules.make(rest, Step(0, 0.57)), rules.scene
    torques = scene.bare.survey(action.path, 1, 0.0, apart=())["torque"]
    most = Caution.STRETCHED_LOAD**2 * scene.mechanism.load_limit * scene.mechanism.stall_torque
    assert abs(torques).max() < 1.01 * most


@pytest.mark.parametrize("stride", [0.135, 0.15, 0.17])
def test_a_landing_from_a_look_is_never_folded_to_spare_the_joints(robot, stride):
    heavy = robot.weighing(1.3)
    belief = believed(heavy, start=Stance(0.57, 0.8))
    rest = Rest(Stance(0.92, 0.8), np.radians([52, 72, 41, 21]), 0.0, 1, True, GripLoad(4.0, 8.0))
    action = Feasibility(replace(belief, rest=rest), 1.0).make(rest, Step(0, 0.8 + stride))
    assert action.path[-1].min() > -0.3


def test_a_proof_is_kept_where_a_new_pull_could_not_even_prove_a_hang(robot):
    proof, folded = GripLoad(1.5, 5.8), np.radians([104, -119, 119, 76])
    rest = Rest(Stance(0.944, 0.8), folded, 0.0, 1, proof=proof)
    rules = Feasibility(replace(believed(robot), rest=rest), 1.0)
    with patch.object(Pulls, "utmost", GripLoad(3.7, 3.0)):
        assert rules.bearable(rest, 1) == proof


def test_a_stride_that_has_slid_too_long_is_not_reseated_with_the_battery_on_its_link(robot):
    chain, measured = Chain.of(robot), np.radians([-76, -26, -27, -45])
    assert chain.reseat(measured, Stance(0.0, 0.232))[0] < measured[0]
    assert chain.reseat(measured, Stance(0.0, 0.246))[0] > np.radians(-88)
    tipped = np.radians([-82, -29, -29, -47])
    assert chain.free_grip(chain.reseat(tipped, Stance(0, 0.209)), 0, 0) == pytest.approx(
        (0.209, 0, 0), abs=1e-6
    )


@pytest.mark.parametrize(("width", "is_clear_cut"), [(0.008, False), (0.06, True)])
def test_a_collar_that_a_sagging_support_may_catch_gives_no_sure_touch(robot, width, is_clear_cut):
    collar = Obstacle.box(6.86, 0.06, width)
    belief = believed(robot, collar, start=Stance(7.1, 7.25), goal=0.5, climbed=7.0)
    stroke = stroke_for(Feasibility(belief, 1.0), 0, -1)
    assert (stroke is not None and stroke.sigma < 0.005) == is_clear_cut


def test_a_robot_astride_an_obstacle_does_not_go_back_over_it_to_feel_it(robot):
    collar = replace(Obstacle.box(0.939, 0.032, 0.025), collar=True)
    belief = believed(robot, collar, start=Stance(1.05, 0.83), goal=0.5, climbed=3.0)
    assert stroke_for(rules := Feasibility(belief, 1.0), 0, -1)
    assert not _toward_blockage(rules, 0.83)


@pytest.mark.parametrize("seed", range(4))
def test_a_tucked_flip_asks_g1_for_little_more_than_hanging(robot, seed):
    rules = Feasibility(drawn(robot, seed), 1.0)
    flip = _flip_load(rules.scene.mechanism, rules.scene.grip, 0)
    assert flip.moment < Caution.GENTLEST_FLIP[0] * rules.needs().hanging.moment


def test_a_touch_from_above_allows_for_a_shelf_where_the_camera_measured_a_box(robot):
    box = Obstacle.box(3.41, 0.04, 0.06)
    belief = believed(
        robot, replace(box, core=box.outline), start=Stance(3.7, 3.9), goal=0.5, climbed=8.0
    )
    stroke = stroke_for(Feasibility(belief, 1.0), 0, -1)
    solid = replace(belief, problem=replace(belief.problem, obstacles=(box,)))
    at_the_top = stroke_for(Feasibility(solid, 1.0), 0, -1).touch
    assert abs(at_the_top - box.height - stroke.touch) < 2 * stroke.sigma


@pytest.mark.parametrize("caution", Caution.LEVELS)
def test_only_the_last_resort_stands_at_the_very_shortest_stride(robot, caution):
    rules = Feasibility(believed(robot, start=Stance(2.7, 2.9), goal=0.5), caution)
    step_s = rules.swing_times(0, np.array([rules.problem.strides[0] + 0.001]))[0, 0]
    assert math.isfinite(step_s) == (caution == Caution.LEVELS[-1])

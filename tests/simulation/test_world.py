"""The physics must be able to fail, or passing in it would mean nothing."""

import numpy as np
import pytest

from config.errors import InputError
from config.presets import material_presets
from config.scenario import Obstacle, Start, load_scenario
from planning.kinematics import Chain
from planning.loads import joint_torques
from simulation.build import with_hidden_flaws
from simulation.hardware import SimulatedHardware
from simulation.operator import SimulatedOperator
from simulation.world import World
from simulation.world_format import PhysicsState
from tests.simulation.sensed import imu_truth

OPEN_US = 1500 - 30 * 2000 / 270


def bare(robot, name="paper-single-step", inverted=False):
    start = Start(g1_mm=1200, g2_mm=1000) if inverted else Start(g1_mm=1000, g2_mm=1200)
    return load_scenario(name, robot).model_copy(update={"start": start, "obstacles": ()})


def hanging_by(world, holder):
    pulses = world.holding_pulses_us()
    pulses[5 - holder] = OPEN_US
    world.advance(0.6, pulses)
    return pulses


def turn_to(world, pulses, degrees, seconds=3):
    start, end = np.array(pulses[:4]), 1500 + np.array(degrees) * 2000 / 270
    for share in np.linspace(0, 1, int(seconds * 50)):
        pulses[:4] = start + share * (end - start)
        world.advance(0.02, pulses)
    world.advance(0.5, pulses)


@pytest.mark.parametrize("name", ["paper-single-step", "cluttered", "iron-descent"])
def test_one_gripper_holds_without_creeping(robot, name):
    world = World(robot, bare(robot, name))
    world.advance(3, hanging_by(world, 0))
    truth = world.truth()
    assert truth.slip_mm < 0.5 and not truth.fell and truth.collisions == 0


def test_the_robot_falls_when_the_pulses_stop(robot):
    world = World(robot, bare(robot))
    world.advance(0.036, [None] * 6)
    assert world.truth().slip_mm < 0.1
    world.advance(1.5, [None] * 6)
    assert world.truth().fell


def test_the_robot_slides_down_a_slick_pole(robot):
    world = World(robot, bare(robot), with_hidden_flaws(gripper={"friction_scale": 0.1}))
    world.advance(2, world.holding_pulses_us())
    assert world.truth().g1_mm < 900


def test_the_battery_stalls_the_servo_when_swung_straight_out(robot):
    world = World(robot, bare(robot, inverted=True))
    turn_to(world, hanging_by(world, 1), [0, 0, 0, 15])
    assert abs(np.degrees(world.angles()[3]) - 15) > 10


def test_the_light_end_does_not_stall_it(robot):
    world = World(robot, bare(robot))
    turn_to(world, hanging_by(world, 0), [-15, 0, 0, 0])
    assert 1 < abs(np.degrees(world.angles()[0]) + 15) < 5


@pytest.mark.parametrize(
    ("name", "material"),
    [("paper-single-step", "wood"), ("cluttered", "wood")]
    + [("iron-descent", preset.name) for preset in material_presets() if preset.name != "wood"],
)
def test_the_weakest_grip_lets_go_at_one_to_three_times_the_margin(robot, name, material):
    def pull_off_n(holder, inverted):
        scenario = bare(robot, name, inverted)
        pole = scenario.pole.model_copy(update={"material": material})
        world = World(robot, scenario.model_copy(update={"pole": pole}))
        pulses, place = hanging_by(world, holder), ("g1_mm", "g2_mm")[holder]
        start = getattr(world.truth(), place)
        for newtons in np.arange(0, 3.2 * margin, margin / 20):
            world.pull("a2", newtons)
            world.advance(0.1, pulses)
            if abs(getattr(world.truth(), place) - start) > 10:
                break
        return newtons

    margin = robot.grip_margin_n[material]
    weakest = min(pull_off_n(holder, inverted) for holder in (0, 1) for inverted in (False, True))
    assert margin <= weakest <= 3 * margin


def test_a_jaw_that_squeezes_too_long_overheats_and_drops_the_robot(robot):
    brief = robot.endurance.model_copy(update={"jaw_squeeze_s": 3, "jaw_cooling_s": 4})
    world = World(robot.model_copy(update={"endurance": brief}), bare(robot))
    world.advance(2.5, world.holding_pulses_us())
    assert not world.truth().fell
    world.advance(2, world.holding_pulses_us())
    assert world.truth().fell


def test_an_unloaded_servo_turns_at_its_rated_speed(robot):
    world = World(robot, None)
    world.advance(0.1, [1500, 1500, 1500, 1500, 2400, 1500])
    before = world.angles()[4]
    world.advance(0.1, [1500, 1500, 1500, 1500, 2400, 1500])
    assert np.degrees(world.angles()[4] - before) / 0.1 == pytest.approx(375, rel=0.02)


def test_a_falling_block_is_a_collision_but_a_concave_one_that_misses_is_not(robot):
    def collisions(**shape):
        world = World(robot, bare(robot).model_copy(update={"obstacles": (Obstacle(**shape),)}))
        world.advance(1, world.holding_pulses_us())
        return world.truth().collisions

    assert collisions(bottom_mm=1250, height_mm=40, width_mm=100, speed_mm_s=-60) > 0
    hook = [[1260, 0], [1260, 240], [900, 240], [900, 260], [1280, 260], [1280, 0]]
    assert collisions(polygon_mm=hook) == 0


def test_the_planners_kinematics_and_torques_agree_with_mujoco(robot):
    import mujoco

    world, chain, rng = World(robot, None), Chain.of(robot), np.random.default_rng(0)
    model, data = world.model, world.data
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    dofs = [model.joint(f"j{i}").dofadr[0] for i in range(4)]
    for _ in range(20):
        q, qd, qdd = rng.uniform(-2, 2, (3, 4))
        data.qpos[dofs], data.qvel[dofs], data.qacc[dofs] = q, qd, qdd
        mujoco.mj_inverse(model, data)
        assert data.qfrc_inverse[dofs] == pytest.approx(
            joint_torques(robot, 0, q, qd, qdd), abs=3e-3
        )
        origins, frames = world.body_poses()[:, :2, 3], chain.frames(q, 0, 0)[:, :2]
        assert origins == pytest.approx(frames - frames[0], abs=1e-9)


def test_a_restored_world_carries_on_as_the_first(robot):
    first, second = World(robot, bare(robot)), World(robot, bare(robot))
    pulses = hanging_by(first, 1)
    second.restore(PhysicsState.model_validate_json(first.snapshot().model_dump_json()))
    for world in (first, second):
        world.advance(0.3, [pulses[0] + 50, *pulses[1:]])
    assert second.angles() == pytest.approx(first.angles(), abs=1e-6)


def test_a_robot_clamped_by_g2_hangs_from_it_with_the_same_joints(robot):
    hardware = SimulatedHardware(robot, None)
    hardware.world.strap([0.3, -0.5, 0.7, 0.2])

    def g2_from_g1():
        poses = hardware.world.body_poses()
        return np.linalg.inv(poses[0]) @ poses[4]

    before = g2_from_g1()
    hardware.clamp("g2")
    assert g2_from_g1() == pytest.approx(before, abs=1e-9)
    assert hardware.world.mass_kg == pytest.approx(robot.mass_kg, abs=1e-3)
    SimulatedOperator(hardware).hang("g2")
    hardware.sleep_until(0.1)
    turning = abs(imu_truth(hardware.world)[:, 5])
    assert turning[4] == 0 < turning[0]
    reopened = SimulatedHardware(robot, None)
    reopened.restore(hardware.snapshot())
    assert reopened.world.body_poses() == pytest.approx(hardware.world.body_poses(), abs=0.01)


def test_physics_that_blows_up_is_reported_and_not_restarted(robot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes its warnings to a file there
    world = World(robot, bare(robot))
    world.pull("a2", 1e15)
    with pytest.raises(InputError, match="became unstable"):
        world.advance(0.1, world.holding_pulses_us())


def test_a_pulse_that_begins_part_way_through_a_run_is_obeyed_from_then(robot):
    whole, split = World(robot, None), World(robot, None)
    before, after = [1500] * 6, [1700] * 6
    for world in (whole, split):
        world.advance(0.2, before)
    whole.advance(0.04, after, after_steps=3)
    split.advance(0.012, before)
    split.advance(0.028, after)
    assert whole.angles().tolist() == split.angles().tolist()

"""Every key of a build file acts in the physics or the sensors, with no controller running."""

import math

import numpy as np
import pytest

from config.scenario import load_scenario
from simulation.build import TrueBuild
from simulation.camera.device import SimulatedCamera
from simulation.hardware import SimulatedHardware
from simulation.operator import SimulatedOperator
from simulation.world import World
from tests.simulation.sensed import imu_truth
from tests.true_joints import true_joint_figures

US_PER_DEG = 2000 / 270
J3 = 3
FRICTIONLESS = {"gear_friction_nm": 0, "deadband_us": 0}


class Bench:
    """A robot without weight, whose last joint the test commands and loads."""

    def __init__(self, robot, **build):
        self.world = World(robot, None, TrueBuild.model_validate(build))
        self.world.model.opt.gravity = 0
        self.world.model.geom_conaffinity = 0
        self.pulses = [1500.0] * 6
        self.wait(0.1)

    def wait(self, seconds, servo=J3):
        self.world.advance(seconds, self.pulses)
        return math.degrees(self.world.angles()[servo])

    def send(self, degrees, seconds=1.0, servo=J3):
        self.pulses[servo] = 1500 + degrees * US_PER_DEG
        return self.wait(seconds, servo)

    def load(self, torque, seconds=1.0):
        """Applied gradually, so that nothing overshoots."""
        applied = self.world.data.joint("j3").qfrc_applied
        for step in np.linspace(applied[0], torque, 15):
            applied[0] = step
            self.wait(0.04)
        return self.wait(seconds)


@pytest.fixture
def bench(robot):
    return lambda **servo: Bench(robot, servo=servo)


def test_stall_error_sets_the_sag(bench):
    assert bench(stall_error_deg=10, **FRICTIONLESS).load(1.471 / 2) == pytest.approx(5, abs=0.05)


def test_strength_sets_the_load_that_overpowers_it(bench):
    assert bench(strength=0.5, **FRICTIONLESS).load(0.7) < 5
    assert bench(strength=0.5, **FRICTIONLESS).load(0.8) > 15


def test_speed_is_the_free_speed_whatever_the_friction(bench):
    rig = bench(speed=0.5, load_friction=0.25, gear_friction_nm=0.12)
    before = rig.send(120, 0.2)
    assert (rig.wait(0.2) - before) / 0.2 == pytest.approx(375 / 2, rel=0.02)


@pytest.mark.parametrize("gain", [0.67, -1])
def test_gain_scales_the_turn_and_the_travel(bench, gain):
    rig = bench(gain=gain, **FRICTIONLESS)
    assert rig.send(60) == pytest.approx(60 * gain, abs=0.05)
    assert rig.send(170) == pytest.approx(135 * gain, abs=0.05)


def test_a_horn_offset_moves_only_its_own_servo(bench):
    rig = bench(horn_offset_deg=[0, 0, 0, 7, 0, 0], **FRICTIONLESS)
    rig.wait(1)
    assert np.degrees(rig.world.angles()) == pytest.approx([0, 0, 0, 7, 0, 0], abs=0.1)


def test_nonlinearity_is_the_worst_departure_from_the_line(bench):
    rig = bench(nonlinearity_percent=1, **FRICTIONLESS)
    errors = [rig.send(degrees, 0.8) - degrees for degrees in range(-120, 121, 20)]
    assert (min(errors), max(errors)) == pytest.approx((-2.7, 2.7), abs=0.15)


def test_play_is_a_gap_that_the_lightest_touch_crosses(bench):
    rig = bench(play_deg=3)
    assert rig.load(0.005) - rig.load(-0.005) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(("inside", "lost_deg"), [(False, 1.5), (True, 0)])
def test_a_servo_closes_only_the_play_that_it_sees(bench, inside, lost_deg):
    loose = bench(play_deg=3, play_inside_loop=inside, **FRICTIONLESS).load(0.3)
    assert loose - bench(**FRICTIONLESS).load(0.3) == pytest.approx(lost_deg, abs=0.05)


def test_play_inside_the_loop_is_still_a_gap(bench):
    rig = bench(play_deg=3, play_inside_loop=True)
    rig.world.jam("j3")
    assert rig.load(0.005) - rig.load(-0.005) == pytest.approx(3, abs=0.15)


def test_flex_is_a_spring_beyond_the_gears(bench):
    rig = bench(flex_deg_per_nm=2)
    rig.world.jam("j3")
    loaded = rig.load(0.5, 0.2)
    assert loaded - rig.load(0, 0.2) == pytest.approx(1, abs=0.1)


def test_latency_delays_the_whole_response(bench):
    late, prompt = bench(latency_ms=60), bench()
    assert late.send(40, 0.06) == pytest.approx(0, abs=1e-6)
    assert late.wait(0.08) == pytest.approx(prompt.send(40, 0.08), abs=0.01)


def test_a_change_within_the_dead_band_moves_nothing(bench):
    rig = bench(deadband_us=30, gear_friction_nm=0)
    assert rig.send(14 / US_PER_DEG) == pytest.approx(0, abs=1e-6)
    assert rig.send(18 / US_PER_DEG) > 0.3


@pytest.mark.parametrize("flex", [0, 0.2])
def test_armature_slows_the_start(bench, flex):
    heavy = bench(armature_kg_m2=0.1, flex_deg_per_nm=flex).send(90, 0.04)
    assert heavy == pytest.approx(math.degrees(1.471 / 0.1) * 0.04**2 / 2, rel=0.15)


def test_gear_friction_holds_a_small_load(bench):
    assert bench(gear_friction_nm=0.3, deadband_us=0).load(0.25) < 0.1
    assert bench(gear_friction_nm=0.05, deadband_us=0).load(0.25) > 0.5


def test_load_friction_makes_the_sag_depend_on_the_way_it_came(bench):
    def hysteresis(share, torque):
        rig = bench(load_friction=share, stall_error_deg=10, **FRICTIONLESS)
        loading = rig.load(torque, 0.2)
        rig.load(1.6 * torque, 0.2)
        return rig.load(torque, 0.2) - loading

    assert abs(hysteresis(0, 0.6)) < 0.05
    assert hysteresis(0.2, 0.6) > 1
    assert hysteresis(0.2, 0.6) == pytest.approx(2 * hysteresis(0.2, 0.3), rel=0.1)


def test_a_jaw_cuts_out_only_above_four_fifths_of_stall_and_comes_back_when_eased(bench):
    rig = bench(jaw_cutout_s=1)
    rig.world.put_piece_in("g1")

    def squeeze(degrees, seconds):
        rig.send(degrees, seconds, servo=4)
        return rig.world.squeeze("g1")

    assert squeeze(31, 0.9) == pytest.approx(1)
    assert squeeze(31, 0.3) == pytest.approx(0.2)
    assert squeeze(math.degrees(rig.world.touching_rad("g1")) + 3.5, 3) == pytest.approx(
        0.7, abs=0.03
    )


def test_the_true_figures_are_those_of_the_physics(robot, bench):
    rig = bench(stall_error_deg=9, strength=0.8, flex_deg_per_nm=0.7, play_deg=1, **FRICTIONLESS)
    figures = true_joint_figures(robot, rig.world.build)["j3"]
    light, heavy = rig.load(0.2), rig.load(0.7)
    assert (heavy - light) / 0.5 == pytest.approx(figures.sag_deg_per_nm, rel=0.01)
    assert 2 * (light - 0.2 * figures.sag_deg_per_nm) == pytest.approx(figures.play_deg, abs=0.03)


def test_pads_give_under_the_squeeze(mounted):
    def jaw_mm(give):
        rig = mounted(gripper={"pad_give_mm": give})
        rig.set_jaw("g1", 40)
        return rig.world.angles()[4] * rig.world.robot.gripper.lever_mm

    assert jaw_mm(0.5) - jaw_mm(0) == pytest.approx(0.5, abs=0.2)


def test_friction_scale_decides_whether_it_holds(mounted):
    assert mounted(gripper={"friction_scale": 0.75}).wait(1).slip_mm < 0.1
    assert mounted(gripper={"friction_scale": 0.1}).wait(1).slip_mm > 100


def test_mass_scale_shows_on_the_kitchen_scale_and_in_the_sag(robot, mounted):
    hardware = SimulatedHardware(robot, None, build=TrueBuild(body={"mass_scale": 1.5}))
    weighings = [SimulatedOperator(hardware).weigh_kg()]
    assert weighings == pytest.approx([1.5 * robot.mass_kg], abs=0.005)

    def droop_mm(scale):
        return 800 - mounted(body={"mass_scale": scale}, servo=FRICTIONLESS).open("g2", 1).g2_mm

    assert droop_mm(1.5) > 1.2 * droop_mm(1) > 0


def test_link_errors_move_the_joints(robot):
    world = Bench(robot, body={"link_error_mm": [1, -2, 3]}).world
    lengths = np.linalg.norm(np.diff(world.body_poses()[1:, :3, 3], axis=0), axis=1)
    assert lengths * 1e3 == pytest.approx([85, 79, 87])


def test_skew_turns_each_imu_its_own_way(robot):
    sensed = [World(robot, None, TrueBuild(imu={"skew_deg": d})) for d in (0, 3)]
    for world in sensed:
        world.strap([0] * 4)
    true, skewed = (imu_truth(world)[:, :3] for world in sensed)
    errors = np.degrees(np.linalg.norm(skewed - true, axis=1) / 9.81)
    assert 1 < errors.max() <= 3 and len(set(errors.round(3))) == 5


def test_a_misplaced_imu_feels_a_turn_differently(robot):
    def sensed(error_mm):
        rig = Bench(robot, imu={"place_error_mm": error_mm})
        rig.send(120, 0.2)
        return imu_truth(rig.world)[4]

    true, misplaced = sensed(0), sensed(4)
    assert misplaced[3:] == pytest.approx(true[3:])
    assert 0.3 < np.linalg.norm(misplaced[:3] - true[:3]) / true[5] ** 2 * 1e3 <= 4.1


def readings(robot, on_pole, count=300, **imu):
    """From g1's chip, in g and deg/s, with its widest filter."""
    scenario = load_scenario("free-climb", robot) if on_pole else None
    hardware = SimulatedHardware(robot, scenario, build=TrueBuild(imu=imu))
    chip, rows = hardware.imus[0], []
    chip.write(0x68, bytes([0x6B, 1]))
    chip.write(0x68, bytes([0x1A, 5]))
    hardware.sleep_until(0.2)
    for _ in range(count):
        hardware.sleep_until(hardware.now() + 0.02)
        chip.write(0x68, bytes([0x3B]))
        rows.append(np.delete(np.frombuffer(chip.read(14), ">i2"), 3))
    return np.array(rows) / np.repeat([16384, 131], 3)


@pytest.mark.parametrize(
    ("key", "value", "axes", "bound"),
    [("accel_shift_mg", 10, slice(0, 3), 0.01), ("gyro_shift_deg_s", 1.5, slice(3, 6), 1.5)],
)
def test_a_bias_shifts_on_the_pole_and_not_on_the_bench(robot, key, value, axes, bound):
    def shift(on_pole):
        shifted = readings(robot, on_pole, 5, **{key: value}) - readings(robot, on_pole, 5)
        return abs(shifted.mean(0))

    assert not shift(False).any()
    assert bound / 4 < shift(True)[axes].max() <= bound
    assert np.count_nonzero(shift(True)) == 3


def test_noise_has_its_rms_while_the_servos_work(robot):
    noisy = {"gyro_noise_deg_s": 0.5, "accel_noise_g": 0.02}
    expected = np.repeat([0.02, 0.5], 3)
    assert readings(robot, True, **noisy).std(0) == pytest.approx(expected, rel=0.15)
    assert (readings(robot, False, 50, **noisy).std(0) < expected / 5).all()


@pytest.mark.parametrize(
    "camera", [{"aim_error_deg": 3}, {"place_error_mm": [3, -3]}, {"zoom": 1.05}], ids=str
)
def test_a_camera_error_is_in_the_picture_and_not_in_the_calibration(mounted, robot, camera):
    def look(**errors):
        world, now = mounted(camera={"zoom": 1} | errors).world, [0.0]
        device = SimulatedCamera(robot, lambda world=world: world, 0, lambda: now[0])
        device.latest()
        now[0] = 0.04
        return device.latest().image.astype(int), device.calibration

    (true, calibration), (again, _), (seen, handed_over) = look(), look(), look(**camera)
    assert (again == true).all()
    assert (abs(seen - true) > 30).mean() > 0.002
    assert handed_over == calibration


def test_the_sites_lean_adds_to_the_poles(mounted):
    rig = mounted(pole={"lean_deg": [10, 0]}, site={"lean_deg": [2, -2]})
    along, out, sideways = rig.world.model.opt.gravity
    assert np.degrees(np.arctan2([out, sideways], -along)) == pytest.approx([12, -2])
    upright = imu_truth(mounted().world)[0, :3]
    turned = np.linalg.norm(imu_truth(rig.world)[0, :3] - upright) / 9.81
    assert math.degrees(turned) == pytest.approx(12.2, abs=0.5)


def test_a_light_squeeze_is_lighter_on_a_pole_that_is_thinner_than_thought(mounted):
    squeezes = []
    for error_mm in (-1, 0, 1):
        rig = mounted(site={"size_error_mm": error_mm}, servo={"stall_error_deg": 12})
        rig.set_jaw("g2", math.degrees(rig.world.touching_rad("g2")) + 7)
        squeezes.append(rig.world.squeeze("g2"))
    assert squeezes == sorted(squeezes) and np.ptp(squeezes) == pytest.approx(0.22, abs=0.04)


@pytest.mark.parametrize("at_mm", [500, 1400])
def test_a_pole_bends_as_a_cantilever(mounted, at_mm):
    def deflection_m(sideways_n):
        site = {"pole_modulus_gpa": 10, "tether_n": [10.5, 0, sideways_n]}  # and weightless
        rig = mounted(at_mm=at_mm, site=site, pole={"diameter_mm": None, "section_mm": [27, 17]})
        places = []
        for _ in range(100):
            truth = rig.wait(0.02)
            pole = rig.world.data.body("the pole")
            places.append(pole.xpos[2] + pole.xmat[6] * length)
        assert truth.slip_mm < 0.5 and truth.collisions == 0
        return np.mean(places)

    length, rigidity = at_mm / 1e3 + 0.1, 10e9 * 0.017 * 0.027**3 / 12
    assert deflection_m(1) == pytest.approx(length**3 / 3 / rigidity, rel=0.1)


def test_a_tether_pulls_on_the_middle_link(mounted):
    def falls(up):
        return mounted(pole={"material": "iron"}, site={"tether_n": [up, 0, 0]}).open("g2", 1).fell

    assert falls(-15) and not falls(0)


@pytest.mark.parametrize(("friction", "slides"), [(0.1, True), (0.5, False)])
def test_slick_friction_is_what_the_fault_leaves(mounted, friction, slides):
    rig = mounted(site={"slick_friction": friction})
    rig.open("g2")
    rig.world.slicken("g2")
    rig.set_jaw("g2", 30)
    assert (rig.open("g1", 1).slip_mm > 20) == slides

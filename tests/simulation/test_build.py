"""Build files, drawn builds, and the world file that remembers one."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from config.calibration import Calibration
from config.errors import InputError
from config.pole import Pole
from config.scenario import load_scenario
from simulation.build import TrueBuild, draw_build, load_build, save_build
from simulation.hardware import SimulatedHardware
from simulation.operator import SimulatedOperator
from simulation.world import World
from simulation.world_file import load_world, save_world
from tests.simulation.sensed import imu_truth

RELEASED = Path(__file__).with_name("world-format-1.json")
FORMATS = Path(__file__).parents[2] / "docs" / "file-formats.md"
TABLES = {name: type(table) for name, table in TrueBuild() if name != "precalibrated"}


def drawn(seed, pole=None):
    return draw_build(np.random.default_rng(seed), pole)


def test_a_drawn_build_is_written_and_read_back(tmp_path):
    for seed in range(4):
        save_build(tmp_path / "build.toml", drawn(seed))
        assert load_build(tmp_path / "build.toml") == drawn(seed) != drawn(seed + 1)


def test_half_of_short_wooden_poles_bend_and_no_others():
    def bending(material, length_mm):
        pole = Pole(material=material, length_mm=length_mm, diameter_mm=25)
        return sum(drawn(seed, pole).site.pole_modulus_gpa is not None for seed in range(40))

    assert 12 < bending("wood", 3000) < 28
    assert bending("wood", 12000) == bending("iron", 3000) == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[servo]\nplay = 1", "servo.play is not a setting; did you mean play_deg?"),
        ("[servo]\nplay_deg = -1", "servo.play_deg is -1; it must be at least 0"),
        ("[servo]\nlatency_ms = nan", "servo.latency_ms is nan"),
        ("[servo]\nstrength = [1, 1]", "servo.strength is [1, 1]; give one value, or six"),
        ("[servo]\ngain = [1, 1, 0, 1, 1, 1]", "servo.gain[3] is 0; use 0.2 to 3"),
        ("[servo]\nstall_error_deg = '5'", "servo.stall_error_deg is '5'; write a number"),
        ("[servo]\nplay_inside_loop = 1", "servo.play_inside_loop is 1; write true or false"),
        ("[body]\nlink_error_mm = 1", "body.link_error_mm is 1; write a list"),
        ("[site]\npole_modulus_gpa = 0", "site.pole_modulus_gpa is 0; it must be at least 0.5"),
        ("[sight]", "sight is not a setting; did you mean site?"),
    ],
)
def test_a_bad_build_is_refused_by_key(tmp_path, text, words):
    (path := tmp_path / "build.toml").write_text(text)
    with pytest.raises(InputError, match=re.escape(f"{path}: {words}")):
        load_build(path)


def test_the_manual_has_every_key_and_an_example_that_loads(tmp_path):
    section = FORMATS.read_text(encoding="utf-8").partition("\n## Build\n")[2].partition("\n## ")[0]
    keys = {key for table in TABLES.values() for key in table.model_fields}
    assert keys <= set(re.findall(r"`(\w+)`", section))
    example = FORMATS.with_name("simulation.md").read_text(encoding="utf-8").split("```toml")[1]
    (path := tmp_path / "build.toml").write_text(example.partition("```")[0])
    assert load_build(path).servo.play_deg == (0.9,) * 6


def extreme_build(rng):
    """A third of its keys are at one end or the other of what a file may say."""

    def extreme(schema):
        schema = schema.get("anyOf", [schema])[0]
        if "prefixItems" in schema:
            return [extreme(item) for item in schema["prefixItems"]]
        schema = schema.get("items", schema)
        ends = schema.get("enum", [schema.get("minimum", False), schema.get("maximum", True)])
        return ends[rng.integers(len(ends))]

    tables = {}
    for name, table in TABLES.items():
        keys = table.model_json_schema()["properties"]
        tables[name] = {key: extreme(keys[key]) for key in keys if rng.random() < 1 / 3}
    return TrueBuild.model_validate(tables)


@pytest.mark.parametrize("seed", range(12))
def test_no_build_that_a_file_may_describe_breaks_the_physics(robot, seed):
    rng = np.random.default_rng(seed)
    scenario = load_scenario("iron-descent", robot) if seed % 3 else None
    world = World(robot, scenario, extreme_build(rng))
    for _ in range(4):
        world.advance(0.25, [*rng.uniform(900, 2100, 4), 1750, rng.uniform(1200, 1800)])
        assert np.isfinite(imu_truth(world)).all()
    assert not world.data.warning.number.any()


@pytest.mark.parametrize("seed", range(4))
def test_an_ordinary_build_hangs_still_from_one_gripper(mounted, seed):
    rig = mounted(**drawn(seed).as_table())
    rig.set_jaw("g1", 35, 0.2)
    before = rig.open("g2", 3)
    after = rig.wait(2)
    assert abs(after.g1_mm - before.g1_mm) < 0.1 and after.collisions == 0


def test_a_built_robot_starts_uncalibrated(robot):
    assert SimulatedHardware(robot, None, build=TrueBuild()).calibration() == Calibration()
    assert SimulatedHardware(robot, None).calibration().joints


@pytest.mark.parametrize(("offset_deg", "holds"), [(0, True), (-45, False)])
def test_a_robot_is_left_on_the_pole_with_the_pulses_and_heat_that_it_has(robot, offset_deg, holds):
    scenario = load_scenario("free-climb", robot)
    hardware = SimulatedHardware(
        robot, None, build=TrueBuild(servo={"horn_offset_deg": offset_deg})
    )
    believed = World(robot, scenario).holding_pulses_us()
    hardware.pca.start_pulsing(dict(zip(robot.servo.channels, believed, strict=True)))
    user = SimulatedOperator(hardware)
    user.world.put_piece_in("g1")
    hardware.sleep_until(2)
    assert user.jaw_is_straining("g1") == holds
    heat = hardware.world.snapshot().servos["g1"].heat
    user.hardware.carry_to(scenario)
    assert hardware.world.snapshot().servos["g1"].heat > heat * 1.1 or not holds
    hardware.sleep_until(3)
    assert hardware.world.fell != holds


def test_a_world_remembers_its_build_and_carries_on_exactly(robot, tmp_path):
    path, scenario = tmp_path / "world.json", load_scenario("paper-moving", robot)
    build = drawn(0).model_copy(update={"site": TABLES["site"](pole_modulus_gpa=10)})
    first = SimulatedHardware(robot, scenario, build=build)
    first.sleep_until(0.4)
    save_world(path, first)
    second = load_world(path, robot, None, (), False)
    assert second.build == build and second.calibration() == Calibration()
    for hardware in (first, second):
        hardware.sleep_until(0.8)
    assert second.world.body_poses() == pytest.approx(first.world.body_poses(), abs=1e-5)
    with pytest.raises(InputError, match="already built, and not as --build says"):
        load_world(path, robot, None, (), False, drawn(1))


def test_a_world_of_format_1_opens_and_holds_the_pole(robot, tmp_path):
    """The first release saved it in mid-swing, hanging from g2."""
    hardware = load_world(RELEASED, robot, None, (), False)
    old = json.loads(RELEASED.read_text())["state"]["physics"]
    assert hardware.now() == pytest.approx(6) and hardware.calibration().joints
    assert hardware.world.angles()[:4] == pytest.approx(old["physics"][10:14])
    assert hardware.world.snapshot().servos["g2"].heat == old["servos"]["heat"][5]
    hardware.sleep_until(8)
    save_world(tmp_path / "world.json", hardware)
    truth = load_world(tmp_path / "world.json", robot, None, (), False).world.truth()
    assert truth.g2_mm == pytest.approx(729.84, abs=0.05)
    assert not truth.fell and truth.collisions == 0


def test_a_robot_that_fell_in_a_world_of_format_1_is_not_flung_up_by_the_ground(robot, tmp_path):
    saved = json.loads(RELEASED.read_text())
    saved["state"]["physics"]["physics"][1] = -6.0
    (path := tmp_path / "world.json").write_text(json.dumps(saved))
    hardware = load_world(path, robot, None, (), False)
    hardware.sleep_until(hardware.now() + 0.5)
    assert hardware.world.fell and hardware.world.truth().g1_mm < -6000

import re
from pathlib import Path

import numpy as np
import pexpect
import pytest

from bringup.chips import with_clock
from config.origins import grip_margin
from config.pole import Section
from config.robot import load_robot
from controller.links.counts import CountMap
from runtime.session import open_session

FIRST_CLIMB = Path(__file__).parents[3] / "docs" / "first-climb.md"


def joint_errors_deg(session):
    """How far each unloaded horn's true goal is from the angle asked for, at worst."""
    hardware, counts = session.simulation, CountMap(session.robot, session.calibration)
    asked, build = np.linspace(-110, 110, 221), hardware.assembly.build
    rows = np.array([counts.row([angle] * 4 + [None] * 2)[:4] for angle in np.radians(asked)])
    turned = (rows * 122e6 / hardware.pca.oscillator_hz - 1500) * 270 / 2000
    return abs(
        turned * build.servo.gain[:4] + build.servo.horn_offset_deg[:4] - asked[:, None]
    ).max(axis=0)


@pytest.mark.thorough
def test_the_manuals_rehearsal_takes_a_badly_built_robot_up_the_pole(run, robot, tmp_path):
    page = FIRST_CLIMB.read_text(encoding="utf-8")
    init, pole = page.partition("**1. ")[2].split("```")[1:4:2]
    assert run(init.removeprefix("sh\npcrobot ")).status == 0
    with (tmp_path / "robot.toml").open("a") as file:
        file.write(pole.removeprefix("toml"))
    rehearsal = page.partition("## Rehearse")[2].split("```")[1]
    steps = re.findall(r"^pcrobot ([^#\n]*)(# exits 1)?", rehearsal.replace("\\\n", ""), re.M)
    on_the_robot = re.findall(r"^pcrobot (\w+)", page.partition("## Rehearse")[0], re.M)
    assert set(on_the_robot) == {"init", *(line.split()[0] for line, _ in steps)}
    for line, fails in steps:
        done = run(line)
        assert done.status == bool(fails), f"{line}\n{done.text}"
    with open_session(robot, sim=True, world=tmp_path / "world.json") as session:
        assert min(session.simulation.assembly.build.servo.gain) < 0
        assert joint_errors_deg(session).max() < 1


@pytest.mark.thorough
def test_the_manuals_next_climbs_work(run, tmp_path):
    page = FIRST_CLIMB.with_name("next-climbs.md").read_text(encoding="utf-8")
    (tmp_path / "robot.toml").write_text('[gripper]\npads = "rubber"')
    (tmp_path / "scenario.toml").write_text(page.split("```toml")[1].partition("```")[0])
    flags = "--robot robot.toml --sim --world world.json"
    assert run(f"setup {flags}").status == 0
    for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL):
        for line in block.splitlines():
            pace = "--pace fast" * line.startswith("pcrobot climb")
            done = run(f"{line.removeprefix('pcrobot ')} {flags} {pace}")
            assert done.status == 0, f"{line}\n{done.text}"
        assert run(f"unmount {flags} --yes").status == 0


def test_mount_takes_the_flags_that_describe_a_pole_to_climb(run):
    flags = "--pole-length 2m --pole-size 30mm --material wood --mounted-at 40cm --sim --world w"
    assert run(f"mount {flags} --json").json["g1_mm"] == 400
    done = run(f"climb --height 150mm --known-map --pace fast {flags} --json")
    assert done.status == 0 and done.json["truth"]["g2_mm"] == pytest.approx(600, abs=5)
    assert run(f"mount paper-multistep {flags}").status == 2


def test_an_uncalibrated_robot_is_not_mounted_or_flown(run):
    for command in ("mount", "climb paper-multistep --known-map"):
        done = run(f"{command} --sim --fault horn-offset")
        assert done.status == 1 and "pcrobot calibrate servos" in done.text


@pytest.mark.thorough
def test_a_reversed_joint_and_jaw_can_be_calibrated_by_hand(run, robot):
    faults = ["servo-reversed:j2", "horn-offset:all", "servo-gain:j2", "servo-reversed:g1"]
    flags = " ".join(f"--fault {fault}" for fault in faults)
    assert run(f"calibrate servos j2 g1 --by-hand --sim {flags}").status == 0
    with open_session(robot, sim=True, faults=faults) as session:
        assert joint_errors_deg(session)[2] < 1
        turned = (session.calibration.jaws["g1"].closed_us - 1500) * 270 / 2000
        closed_deg = session.simulation.assembly.build.servo.horn_offset_deg[4] - turned
        assert closed_deg == pytest.approx(31.5, abs=1)  # 30, and an allowance for its shape


def test_a_new_clock_changes_no_calibrated_count(robot):
    with open_session(robot, sim=True) as session:
        before = session.calibration
    pose = (1.0, -0.5, 0.2, 2.0, 0.0, 1.0)
    after = before.updated(with_clock(before, 26.5e6))
    assert CountMap(robot, after).row(pose) == CountMap(robot, before).row(pose)


def test_the_clock_can_come_from_a_meter(run):
    assert run("calibrate clock --sim --measured-hz 53 --json").json["clock_hz"] == pytest.approx(
        53 * 4096 * 122
    )
    for wrong in ("25000000", "0", "nan"):
        assert run(f"calibrate clock --sim --measured-hz {wrong}").status == 2


def test_the_measured_grip_replaces_the_papers(run, robot):
    measured = run("calibrate grip --material wood --sim --json").json["grip_margin_n"]["wood"]
    assert 1 < measured / robot.grip_margin_n["wood"] < 3
    with open_session(robot, sim=True) as session:
        found = grip_margin(robot, Section(27, 17, False), "wood", session.calibration)
    assert (found.value, found.origin) == (measured, "measured")


def test_unmount_keeps_the_grip_unless_told_yes(terminal, run):
    assert run("mount --sim --world w.json").status == 0
    for answers, status, mode in ((["n"], 4, "on-pole"), (["y", ""], 0, "off")):
        child = terminal("unmount --sim --world w.json")
        for answer in answers:
            child.expect_exact(["[y/N]", "Then press Enter"])
            child.sendline(answer)
        child.expect(pexpect.EOF)
        child.close()
        assert child.exitstatus == status
        assert run("servo list --sim --world w.json --json").json["mode"] == mode


def test_init_describes_the_default_robot_even_with_every_line_uncommented(run, robot, tmp_path):
    assert run("init").status == 0
    path = tmp_path / "robot.toml"
    assert load_robot(path) == robot
    path.write_text(re.sub(r"^# ([\w.]+ = )", r"\1", path.read_text(), flags=re.M))
    assert load_robot(path).servo == robot.servo
    assert "--force" in run("init").text


def test_init_derives_a_link_from_its_length_and_mass(run, tmp_path):
    assert run("init mine --lengths 95mm,81,95 --masses 560,50,225,50,215").status == 0
    link = load_robot(tmp_path / "mine/robot.toml").bodies[1]
    assert (link.parts["bar"], link.centre_mm) == ((-12.5, 107.5, -12.5, 12.5), (47.5, 0))
    assert link.inertia_kg_m2 == pytest.approx(0.05 * (0.12**2 + 0.025**2) / 12, rel=0.02)
    assert run("plan mine/scenario.toml --robot mine/robot.toml").status == 0


@pytest.mark.parametrize(
    "flag", ["--lengths 84,81", "--lengths 84,nan,84", "--masses .5,.1,.2,.1,.2"]
)
def test_init_refuses_bad_measurements_and_writes_nothing(run, tmp_path, flag):
    assert run(f"init {flag}").status == 2
    assert not list(tmp_path.iterdir())

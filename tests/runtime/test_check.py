import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest
import tomli_w
from typer.testing import CliRunner

import pcrobot as api
from config.calibration import Calibration
from config.calibration_store import CalibrationStore
from config.robot import load_robot
from config.scenario import Scenario
from controller.budget import Budget
from pcrobot.cli import app
from planning.problem import Pace
from runtime.check.assessment import assess_scenario
from runtime.flight import Flight
from runtime.lock import robot_folder
from runtime.resuming import Earlier
from runtime.session import fly


def jaws(torque_nm):
    return {"servo": {name: {"stall_torque_nm": torque_nm} for name in ("g1", "g2")}}


def joints(torque_nm):
    return {"servo": {f"j{n}": {"stall_torque_nm": torque_nm} for n in range(4)}}


WEAK_JAWS = jaws(0.4)


def course(foot=300, rise=260, obstacle=(), **pole):
    size = {} if "section_mm" in pole else {"diameter_mm": 25}
    return {
        "pole": {"material": "wood", "length_mm": 2000} | size | pole,
        "start": {"g1_mm": foot, "g2_mm": foot + 200},
        "goal": {"height_mm": foot + rise},
        "obstacle": list(obstacle),
    }


def written(folder, name, table):
    (folder / name).write_text(tomli_w.dumps(table))
    return folder / name


def margin(answer, name):
    return next(each for each in answer["margins"] if each["name"] == name)


def test_it_answers_without_mujoco_and_plan_gives_the_same_time(tmp_path):
    scenario = written(tmp_path, "s.toml", course())
    program = "import sys; sys.modules['mujoco'] = None; from pcrobot.cli import main; main()"
    command = [sys.executable, "-c", program, "check", scenario, "--pace", "fast", "--json"]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert answer["verdict"] == "yes" and "grip_margin_n.wood" in answer["assumed"]
    ratios = [each["have"] / each["need"] for each in answer["margins"] if each["need"]]
    assert ratios == sorted(ratios)
    assert api.plan(scenario, pace="fast")["flight_s"] == answer["duration_s"]


@pytest.mark.parametrize("pace", ["fast", "paper"])
def test_the_time_is_that_of_the_flight(robot, pace):
    scenario = Scenario.model_validate(course(rise=380))
    foretold = assess_scenario(robot, scenario, Calibration(), Pace(pace))
    flown = fly(Flight(robot, scenario, sim=True, pace=Pace(pace), known_map=True))
    assert foretold.one_way_s == pytest.approx(flown.duration_s, rel=0.15)


@pytest.mark.parametrize(
    ("name", "settings", "scenario"),
    [
        ("torque", joints(0.45), course()),
        ("grip", WEAK_JAWS, course()),
        ("grip", jaws(0.6), course()),  # it can hang, but too few seats pass a test pull
        ("friction", {"friction": {"wood": 0.05}}, course()),
        ("grip", {"grip_margin_n": {"wood": 0.5}}, course()),
        ("jaw range", {}, course(diameter_mm=114)),
        ("jaw range", {}, course(diameter_mm=18, top_diameter_mm=5)),
        ("jaw range", {}, course(section_mm=[45, 45])),
        ("lean", {}, course(lean_deg=[35, 0])),
        ("lean", {}, course(diameter_mm=25, lean_deg=[-20, 0])),  # on top of it, it would roll
        ("test pull", {}, course(lean_deg=[0, 12])),
        ("ground", {}, course(foot=20)),
        (
            "reach",
            {},
            course(rise=800, obstacle=[{"bottom_mm": 750, "height_mm": 250, "width_mm": 99}]),
        ),
        ("battery", {"endurance": {"battery_s": 30}}, course()),
        ("heat", {"endurance": {"jaw_squeeze_s": 20}}, course(rise=1000)),
    ],
)
def test_what_is_hopeless_is_named_first(tmp_path, name, settings, scenario):
    robot_file = written(tmp_path, "r.toml", settings)
    answer = api.check(written(tmp_path, "s.toml", scenario), robot=robot_file)
    tightest = answer["margins"][0]
    assert (answer["verdict"], tightest["name"]) == ("no", name)
    assert tightest["have"] < tightest["need"] and tightest["fix"]


def figure_before(words, fix):
    return float(re.search(rf"([\d.]+) {words}", fix)[1])


PADS = {"gripper": {"pads": "rubber"}}
POST = [{"bottom_mm": 900, "height_mm": 250, "width_mm": 99}]
# What is wrong, some words of the advice, and the robot and course of someone who has followed it.
ADVICE = {
    "torque": (
        (joints(0.45), course()),
        "Fit joint servos of over",
        lambda fix: (joints(figure_before("kg.cm", fix) / 10.2), course()),
    ),
    "grip": (
        ({}, course(material="steel")),
        'pads = "rubber"',
        lambda _: (PADS, course(material="steel")),
    ),
    "test pull": (
        ({}, course(lean_deg=[0, 12])),
        "in line with the lean",
        lambda _: ({}, course(lean_deg=[12, 0])),
    ),
    "lean": (
        ({}, course(diameter_mm=25, lean_deg=[-17, 0])),
        "on its underside",
        lambda _: ({}, course(diameter_mm=25, lean_deg=[17, 0])),
    ),
    "ground": (
        ({}, course(foot=20)),
        "above the ground",
        lambda fix: ({}, course(foot=figure_before("mm", fix))),
    ),
    "reach": (
        ({}, course(rise=1100, obstacle=POST)),
        "a nearer goal",
        lambda _: ({}, course(rise=300, obstacle=POST)),
    ),
    "heat": (
        ({"endurance": {"jaw_squeeze_s": 20}}, course(rise=1000)),
        "climb less far",
        lambda fix: (
            {"endurance": {"jaw_squeeze_s": 20}},
            course(rise=0.8 * (figure_before("mm", fix) - 300)),
        ),
    ),
}


@pytest.mark.parametrize("name", ADVICE)
def test_its_advice_leads_to_a_climb(tmp_path, name):
    def ask(command, settings, scenario, **flags):
        files = written(tmp_path, "s.toml", scenario), written(tmp_path, "r.toml", settings)
        return command(files[0], robot=files[1], pace="fast", **flags)

    flawed, words, following = ADVICE[name]
    fix = (tightest := ask(api.check, *flawed)["margins"][0])["fix"]
    assert tightest["name"] == name and tightest["verdict"] != "yes" and words in fix
    assert ask(api.check, *following(fix))["verdict"] == "yes"
    flown = ask(api.climb, *following(fix), sim=True, known_map=True, and_back=True)
    assert (flown.outcome, flown.truth.collisions) == ("reached", 0), flown.reason


def test_the_table_is_in_a_builders_words():
    refused, passed = (
        CliRunner().invoke(app, ["check", name, "--pace", "fast"]).stdout
        for name in ("too-big", "paper-multistep")
    )
    assert "does not fit between the grips" in " ".join(refused.split())
    assert "Yes" in passed and "room for error" not in passed
    assert not re.search(r"condition|\w_\w", refused + passed)


def test_a_measurement_overrules_what_is_assumed(tmp_path):
    scenario = written(tmp_path, "s.toml", course())
    robot_file = written(tmp_path, "r.toml", WEAK_JAWS)
    CalibrationStore.real().add(Calibration(grip_margin_n={"wood": 12}))
    real = api.check(scenario, robot=robot_file)
    assert real["verdict"] == "yes" and not margin(real, "grip")["assumed"]
    assert api.check(scenario, robot=robot_file, sim=True)["verdict"] == "no"


def test_jaws_that_are_hot_already_count(robot):
    hot = Budget(robot.endurance, heat=(0.8, 0.1))
    found = assess_scenario(robot, Scenario.model_validate(course()), Calibration(), Pace.FAST, hot)
    assert (found.verdict, found.margins[0].name) == ("no", "heat")


def test_the_command_takes_a_pole_by_its_flags_and_exits_with_3_for_no():
    flags = ["--height", "0.3m", "--pole-length", "2m", "--material", "PVC", "--pole-size"]
    done = CliRunner().invoke(app, ["check", *flags, "114mm"])
    assert done.exit_code == 3 and "The jaws hold 15 to 50 mm" in done.stdout


def test_a_misspelt_material_is_blamed_on_where_it_was_given(tmp_path):
    pole = {"material": "wod", "length_mm": 2000, "diameter_mm": 25}
    command = ["check", "--robot", str(written(tmp_path, "r.toml", {"pole": pole}))]
    in_file = CliRunner().invoke(app, command).exception
    in_flag = CliRunner().invoke(app, [*command, "--material", "iorn"]).exception
    assert str(in_file).startswith("the robot file: pole.material is 'wod'")
    assert str(in_flag).startswith("the pole's flags: pole.material is 'iorn'")


def test_a_climb_is_refused_before_it_moves_but_a_descent_never_is(robot, tmp_path):
    scenario, world, log = Scenario.model_validate(course()), tmp_path / "w", tmp_path / "l.mcap"
    fearful = load_robot(written(tmp_path, "r.toml", {"grip_margin_n": {"wood": 0.5}}))
    flight = Flight(fearful, scenario, sim=True, pace=Pace.FAST, known_map=True, world=world)
    refused = fly(replace(flight, log=log))
    assert (refused.code, refused.exit_status, refused.duration_s) == ("check-refused", 3, 0)
    assert "grip: it has" in refused.reason
    assert CliRunner().invoke(app, ["replay", str(log)]).exit_code == 0

    assert fly(replace(flight, robot=robot)).outcome == "reached"
    earlier = Earlier.find(True, world)
    header = replace(earlier.header, problem=replace(earlier.header.problem, robot=fearful))
    earlier.amended(robot_folder(True, world), header=header.stored())
    assert fly(Earlier.find(True, world).going_to(1.2)).code == "check-refused"
    assert fly(Earlier.find(True, world).descent).outcome == "reached"


@pytest.mark.parametrize(("settings", "steepest_deg"), [({}, 10.0), (PADS, 12.5)])
def test_rubber_pads_may_stay_on_top_of_a_steeper_round_pole(tmp_path, settings, steepest_deg):
    scenario = written(tmp_path, "s.toml", course(lean_deg=[-12, 0]))
    found = api.check(scenario, robot=written(tmp_path, "r.toml", settings))
    assert [each.have for each in found.margins if each.name == "lean"] == [steepest_deg]

"""The companion models from the command line."""

import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from config.errors import InputError
from pcrobot.commands.analyze import group

COMMANDS = {
    "wall": ["wall", "--move", "inside"],
    "pose": ["wall", "--angles", "-30", "-60", "0"],
    "rover": ["rover", "--case", "slope"],
    "caster": ["caster", "--right", "10", "--left", "6"],
}


def analyze(*arguments):
    done = CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


@pytest.mark.parametrize(
    ("right", "left", "expected"),
    [
        (10, 6, [1, 21.4335, -31.6966]),
        (10, 10, [None, 0, 0]),
        (0, 0, [None, 0, 0]),
        (-1, -1, [None, 180, 180]),
    ],
)
def test_caster_json(right, left, expected):
    result = analyze("caster", "--right", right, "--left", left, "--json")
    found = [result[key] for key in ("radius_m", "front_deg", "rear_deg")]
    assert found == pytest.approx(expected, abs=1e-3)


def test_wall_json_intersects_the_windows_of_the_phases():
    moves = analyze("wall", "--json")["moves"]
    assert list(moves) == ["drive", "inchworm", "obstacle", "inside", "outside"]
    ptfe, leather, silicone = moves["outside"]["suction"]
    by_phase = [phase["suction"][0] for phase in moves["outside"]["phases"]]
    assert ptfe["least_n"] == max(window["least_n"] for window in by_phase)
    assert ptfe["most_n"] == by_phase[0]["most_n"]
    assert (ptfe["binding"], ptfe["empty"]) == ("overturn", False)
    assert leather["empty"] and leather["least_n"] > leather["most_n"]
    assert silicone["empty"] and silicone["least_n"] is None


@pytest.mark.parametrize(
    ("name", "figure"),
    [("wall", "overturn"), ("pose", "182.6"), ("rover", "110.05"), ("caster", "21.4335")],
)
def test_table_and_plot(name, figure, tmp_path):
    assert figure in analyze(*COMMANDS[name], "--plot", tmp_path / "plot.PNG")
    assert (tmp_path / "plot.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["wall", "rover", "caster"])
def test_the_printed_example_saved_on_windows_gives_the_same_result(name, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(analyze(name, "--example"), encoding="utf-8-sig", newline="\r\n")
    assert analyze(*COMMANDS[name], "--robot", path, "--json") == analyze(*COMMANDS[name], "--json")


def test_a_users_own_terrain(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("[terrain]\nprofile_mm = [[0, 0], [20000, 3526.54]]")
    run = analyze("rover", "--robot", path, "--case", "terrain", "--json")["cases"]["terrain"]
    middle = len(run["t_s"]) // 2
    assert run["shoulder_deg"][middle] == pytest.approx([25.9] * 2 + [154.1] * 4, abs=1e-3)
    assert run["wheel_rad_s"][middle] == pytest.approx([250 / 150 / 0.984808] * 6, abs=1e-4)


def test_a_seals_name_stays_text(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("[[seal]]\nname = '[/b]$\\x$'\nfriction = 0.2")
    assert "[/b]$\\x$" in analyze(*COMMANDS["wall"], "--robot", path, "--plot", tmp_path / "a.svg")


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        ("wall", "link.length_mm = 90", "more than module.half_length_mm"),
        ("wall", "joints.limit_deg = 40", "cannot both stand"),
        ("wall", "gait.stride_mm = 400", "stride_mm is 400; these links allow at most"),
        ("wall", "module.height_mm = 120", "height_mm is 120; it must be below joint_mm"),
        ("wall", "gait.lift_mm = 4", "more than clearance_mm"),
        ("wall", "link.length_mm = 90000", "clearance_mm is 5; .* at least 181"),
        ("wall", "wall.obstacle_height_mm = 900", "No collision-free obstacle move"),
        ("wall --angles 0 nan 0", "", "--angles is nan"),
        ("wall --rates 0 1 0", "", "add --angles"),
        ("rover", "body.wheel_radius_mm = 400", "wheels overlap"),
        ("rover", "body.stance_deg = -80", "below the ground"),
        ("rover", "slope.final_pitch_deg = 20", r"Case slope: .* leg 5 \(rear right\)"),
        ("rover", "terrain.left_mm = [[5, 0], [0, 0]]", "point 2 is behind"),
        ("rover", "terrain.left_mm = [[0, 0], [900000, 0]]", "study it in parts"),
        ("rover", "bumps.right_mm = [[0, 10, 20]]", "height at most the radius"),
        ("caster --right 1 --left 2", "trail_mm = 500", "less than pivot_mm"),
        ("caster --right inf --left 2", "", "--right is inf"),
        ("caster --right 1 --left 2 --limit -3", "", "--limit"),
        ("caster --right 1 --left 2 --plot a.txt", "", "cannot draw"),
        ("caster --right 1 --left 2 --plot missing/a.svg", "", "place you can write"),
    ],
)
def test_bad_input_names_its_cause(arguments, settings, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.toml").write_text(settings)
    with pytest.raises(InputError, match=cause):
        analyze(*arguments.split(), "--robot", "mine.toml")


def test_impossible_dimensions_exit_with_status_2(pcrobot, tmp_path):
    (tmp_path / "mine.toml").write_text("[link]\nlength_mm = -1")
    done = pcrobot("analyze", "wall", "--robot", "mine.toml", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "link.length_mm is -1" in done.stderr


def test_the_manuals_python_runs(capsys):
    manual = (Path(__file__).parents[2] / "docs/companions.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print.*  # (.*)", code)

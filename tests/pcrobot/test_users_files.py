"""The user's files are never overwritten, and the user's own names never give an obscure error."""

import json
import os
import resource
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path

import cv2
import numpy as np
import pytest
from platformdirs import user_state_path
from typer.testing import CliRunner

import pcrobot
from config.calibration import Calibration
from config.calibration_store import CalibrationStore
from config.errors import InputError
from config.scenario import BUNDLED
from pcrobot.cli import app
from pcrobot.name_clash import PACKAGES

ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.toml").write_text((BUNDLED / "paper-single-step.toml").read_text())
    Path("r.toml").write_text('camera.source = "file:video.mp4"')
    Path("empty.toml").touch()
    Path("video.mp4").write_text("frames")
    Path("a.mcap").write_text("ticks")
    Path("soft.png").symlink_to("r.toml")
    os.link("s.toml", "hard.png")
    Path("here").symlink_to(".")
    Path(".w.json.pcrobot").mkdir()
    Path(".w.json.pcrobot/bookmark-a").write_text("up the pole")
    return tmp_path


@pytest.fixture
def logged(folder):
    with tarfile.open(ROOT / "tests/released/92b7327.tar.gz") as archive:
        archive.extract("whole.mcap", folder, filter="data")
    return folder


def run(line):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    return json.loads(done.stdout) if "--json" in line else done.stdout


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("climb s.toml --sim --report s.toml", "the scenario"),
        ("climb s.toml --sim --report here/hard.png", "the scenario"),
        ("climb s.toml --sim --world s.toml", "the scenario"),
        ("climb s.toml --sim --inspect s.toml", "the scenario"),
        ("climb s.toml --sim --robot empty.toml --log empty.toml", "the robot file"),
        ("climb s.toml --sim --build empty.toml --report empty.toml", "the build file"),
        ("climb s.toml --sim --robot r.toml --report video.mp4", "the camera's video"),
        ("climb s.toml --sim --log new --report here/new", "the log"),
        ("plan s.toml --plot hard.png", "the scenario"),
        ("envelope --robot r.toml --plot soft.png", "the robot file"),
        ("analyze wall --robot r.toml --plot soft.png", "the robot file"),
        ("servo test --sim --robot r.toml --plot soft.png", "the robot file"),
        ("campaign --only 1 --robot empty.toml --log empty.toml", "the robot file"),
        ("replay a.mcap --report here/a.mcap", "the log"),
    ],
)
def test_no_output_replaces_an_input(folder, line, victim):
    before = contents(folder)
    with pytest.raises(InputError, match=f"it is both {victim}"):
        run(line)
    assert contents(folder) == before


@pytest.mark.parametrize("victim", ["b.mcap", "r.toml", ".w.json.pcrobot/bookmark-a", "own.csv"])
@pytest.mark.parametrize(
    "line",
    [
        "export whole.mcap --csv out",
        "export whole.mcap --video out.mp4",
        "export --urdf out",
        "export --mjcf out",
        "replay whole.mcap --report out",
        "plan s.toml --plot out.png",
        "plan s.toml --plot out.gif",
        "envelope --plot out.png",
        "analyze pole --plot out.svg",
        "doctor --sim --bundle out",
    ],
)
def test_an_output_replaces_no_file_of_another_kind(logged, line, victim):
    Path("b.mcap").write_bytes(Path("whole.mcap").read_bytes())
    Path("own.csv").write_text("time_s,my notes\n")
    Path(line.split()[-1]).symlink_to(victim)
    before = contents(logged)
    with pytest.raises(InputError, match="it exists and is not"):
        run(line)
    assert contents(logged) == before


@pytest.mark.parametrize(
    "line",
    [
        "export whole.mcap --csv out",
        "export whole.mcap --speed 50 --video out.mp4",
        "export whole.mcap --speed 50 --video out.avi",
        "export whole.mcap --speed 50 --video out.gif",
        "export whole.mcap --speed 50 --video out.webm",
        "export --urdf out",
        "export --mjcf out",
        "replay whole.mcap --report out",
        "analyze caster --right 10 --left 6 --plot out.svg",
    ],
)
def test_it_replaces_its_own_kind_whole_or_not_at_all(logged, line):
    out = Path(line.split()[-1])
    run(line)
    first = out.read_bytes()
    out.write_bytes(old := first + b" ")
    out.chmod(0o640)
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(first) // 2, unlimited[1]))  # the disk fills
    try:
        with pytest.raises(InputError, match=out.name):
            run(line)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    assert out.read_bytes() == old and not list(logged.glob(".saving*"))
    run(line)
    assert out.read_bytes() != old and out.stat().st_mode & 0o777 == 0o640


def test_the_state_folder_of_an_earlier_release_is_closed_to_other_users(folder):
    state = user_state_path("pcrobot")
    state.mkdir(exist_ok=True)
    state.chmod(0o755)
    run("servo list --sim")
    assert state.stat().st_mode & 0o777 == 0o700


def test_nor_does_the_python_api_or_init(folder):
    with pytest.raises(InputError, match="both the robot file and the log"):
        pcrobot.climb("s.toml", sim=True, robot="empty.toml", log="empty.toml")
    Path("robot.png").symlink_to("robot.toml")
    with pytest.raises(InputError, match="both the new robot and the new drawing"):
        run("init --force")


def test_nor_does_an_output_that_the_command_names_itself(folder):
    for name in ("a.png", "001-a.png"):
        cv2.imwrite(name, np.zeros((480, 640, 3), np.uint8))
    before = contents(folder)
    with pytest.raises(InputError, match=r"001-a\.png: writing it would replace a picture"):
        run("detect a.png 001-a.png --out here")
    assert contents(folder) == before


@pytest.mark.parametrize("line", ["status --sim --world", "plan s.toml --robot", "init", "plan"])
def test_a_name_too_long_for_a_file_is_refused(folder, line):
    with pytest.raises(InputError, match=r"too long|no such file"):
        run(f"{line} {'a' * 300}")


def test_a_material_measured_on_the_real_robot_can_be_named(folder):
    Path("s.toml").write_text(Path("s.toml").read_text().replace("wood", "Bamboo"))
    with pytest.raises(InputError, match="calibrate grip --material bamboo"):
        run("plan s.toml")
    CalibrationStore.real().add(Calibration(grip_margin_n={"bamboo": 9}))
    assert run("plan s.toml --json")["feasible"]
    with pytest.raises(InputError, match=r"no friction for bamboo; add it under \[friction\]"):
        run("climb s.toml --sim")


@pytest.mark.thorough
def test_a_material_measured_in_the_simulator_serves_only_there(folder):
    Path("s.toml").write_text(Path("s.toml").read_text().replace("wood", "bamboo"))
    Path("r.toml").write_text("friction.bamboo = 0.55")
    climb = "climb s.toml --robot r.toml --sim --known-map --pace fast --json"
    with pytest.raises(InputError, match="calibrate grip --material bamboo"):
        run(climb)
    measured = run("calibrate grip --material Bamboo --robot r.toml --sim --json")
    assert measured["grip_margin_n"]["bamboo"] > 5
    assert run(climb)["outcome"] == "reached"
    with pytest.raises(InputError, match="calibrate grip --material bamboo"):
        run("plan s.toml --robot r.toml")


def python(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_every_package_is_watched_for_a_clash():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    installed = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert {*PACKAGES, "pcrobot"} == set(installed)


@pytest.mark.parametrize("mine", ["config.py", "runtime.py", "reports/__init__.py"])
def test_a_module_that_hides_one_of_ours_is_named(tmp_path, mine):
    (tmp_path / "reports").mkdir()  # a folder of data hides nothing
    assert python(tmp_path, "-c", "import pcrobot").returncode == 0
    (tmp_path / mine).touch()
    name = Path(mine).parts[0].removesuffix(".py")
    for code in ("import pcrobot", f"import {name}, pcrobot"):
        message = python(tmp_path, "-c", code).stderr.splitlines()[-1]
        assert message.startswith(f"ImportError: {tmp_path / mine} hides") and "-P" in message
    assert python(tmp_path, "-P", "-c", "import pcrobot").returncode == 0
    done = python(tmp_path, "-m", "pcrobot", "--help")
    assert done.returncode == 2 and "hides" in done.stderr and "Traceback" not in done.stderr

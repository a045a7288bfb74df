"""The reference pages, against the commands and settings that they describe."""

import re
import runpy
from pathlib import Path

import typer
from typer.testing import CliRunner

from config.robot import load_robot
from pcrobot.cli import app

DOCS = Path(__file__).parents[2] / "docs"
UNDRAWN = "pads", "material", "offcut_mm"
ROOT = typer.main.get_command(app)


def walk(command, path):
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from walk(inner, f"{path} {name}")


def flags(command):
    names = (name for each in command.params for name in (*each.opts, *each.secondary_opts))
    return {name for name in names if name.startswith("--")}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def test_every_commands_help_has_an_example_that_uses_its_own_flags():
    for path, command in walk(ROOT, "pcrobot"):
        _, found, example = command.help.partition(f"Example: {path}")
        known = set().union(*(flags(inner) for _, inner in walk(command, path)))
        assert found and flags_in(example) <= known, path


def test_no_help_page_shows_a_switchs_type():
    for path, _ in walk(ROOT, ""):
        page = CliRunner().invoke(app, [*path.split(), "--help"]).stdout
        assert "--help" in page and "bool" not in page.lower(), path


def test_the_generated_pages_are_fresh():
    for path, text in runpy.run_path(DOCS / "reference.py")["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run python docs/reference.py"


def test_the_drawing_has_every_dimension_at_its_default():
    robot, drawn = load_robot(), (DOCS / "robot.svg").read_text(encoding="utf-8")
    drawn += (DOCS / "gripper.svg").read_text(encoding="utf-8")
    figures = [(f"gait.{key}", value) for key, value in robot.gait]
    for body in robot.bodies:
        figures += [(key, value) for key, value in body if key not in ("name", "parts") and value]
    figures += [(f"parts.{name}", part) for name, part in robot.bodies[0].parts.items()]
    figures += [(key, value) for key, value in robot.gripper if key not in UNDRAWN]
    for key, value in figures:
        numbers = value if isinstance(value, tuple) else (value,)
        words = re.escape(", ".join(f"{number:g}" for number in numbers))
        assert re.search(rf"{key} = \[?{words}\b", drawn), f"{key}: run docs/*_picture.py"

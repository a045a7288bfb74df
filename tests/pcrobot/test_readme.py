"""The manual's examples run as they are printed, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()
COMMANDS = re.findall(r"^pcrobot (.+)$", README, re.MULTILINE)


def test_the_readme_has_commands():
    assert len(COMMANDS) >= 4


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_in_the_readme_works(pcrobot, request, tmp_path, command):
    if command.startswith("flash"):
        request.getfixturevalue("micropython")
    done = pcrobot(*shlex.split(command))
    assert done.returncode == 0, done.stdout + done.stderr
    for name in re.findall(r"\S+\.(?:png|html)", command):
        assert (tmp_path / name).stat().st_size > 10_000


def test_make_demo_climbs_by_camera(pcrobot):
    recipe = re.search(
        r"^demo:.*\n\t\S+pcrobot (.+)$", (ROOT / "Makefile").read_text(), re.MULTILINE
    )
    result = pcrobot(*shlex.split(recipe[1]), "--json").json
    assert "--known-map" not in recipe[1]
    assert (result["outcome"], result["truth"]["collisions"]) == ("reached", 0)


@pytest.mark.parametrize(
    ("page", "block", "printed"), [("python-api.md", 2, "reached"), ("learning.md", 0, "True")]
)
@pytest.mark.thorough
def test_a_later_example_works(capsys, monkeypatch, tmp_path, page, block, printed):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.+?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    exec(f"import pcrobot\n{blocks[block]}", {})
    assert printed in capsys.readouterr().out


def test_the_python_example_works(capsys):
    page = (ROOT / "docs" / "python-api.md").read_text()
    exec(re.search(r"```python\n(.+?)```", page, re.DOTALL)[1], {})
    printed = capsys.readouterr().out.splitlines()
    assert printed[0].startswith("4 moves") and printed[-1].startswith("reached")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]

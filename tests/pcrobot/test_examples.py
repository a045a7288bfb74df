import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")

    def printed(name):
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return printed


def test_own_planner(run):
    printed = run("own_planner.py")
    places = re.findall(r"at (\d+) mm \(truly (\d+)\)", printed)
    assert places and all(abs(int(believed) - int(true)) < 8 for believed, true in places)
    assert "longest_flip: reached" in printed
    assert re.search(r"reckless: blocked.*move 1, g1 from .*fails the obstacle check", printed)


def test_design_sweep(run, tmp_path):
    speeds = re.findall(r": (\d+) mm/s", run("design_sweep.py"))
    assert len(set(speeds)) >= 8
    assert (tmp_path / "design_sweep.png").stat().st_size > 10_000


@pytest.mark.thorough
def test_paper_against_ours(run, tmp_path):
    printed = run("paper_against_ours.py")
    pulls = dict(re.findall(r"(.+) gripper: slid at ([\d.]+) N", printed))
    assert len(pulls) == 5 and float(pulls["iron, lower"]) < float(pulls["round wood, lower"])
    assert printed.count("our search, fast: reached") == 3
    assert printed.count("its recipe and pace: reached") == 3
    assert (tmp_path / "paper_against_ours.png").stat().st_size > 10_000


def test_learning_baseline(run):
    assert run("learning_baseline.py").count(": reached after") == 2

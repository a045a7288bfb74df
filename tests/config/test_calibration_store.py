import os

import pytest

from config.calibration import Calibration, JointCalibration
from config.calibration_store import CalibrationStore
from config.errors import InputError


def joint(name, centre_us):
    return Calibration(joints={name: JointCalibration(centre_us=centre_us, us_per_deg=-7.4)})


def test_each_step_is_added_to_the_ones_before():
    store = CalibrationStore.real()
    for step in (
        Calibration(clock_hz=24e6),
        joint("j0", 1400),
        joint("j1", 1450),
        joint("j0", 1600),
    ):
        store.add(step)
    saved = store.load()
    assert saved.clock_hz == 24e6
    assert {name: j.centre_us for name, j in saved.joints.items()} == {"j0": 1600, "j1": 1450}


def test_a_failed_save_leaves_the_old_file_and_no_litter(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    store = CalibrationStore.real()
    store.add(joint("j0", 1400))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        store.add(joint("j0", 1600))
    assert store.load() == joint("j0", 1400)
    assert list(store.path.parent.iterdir()) == [store.path]


def test_a_file_saved_by_a_windows_editor_reads_the_same():
    store = CalibrationStore.real()
    store.add(joint("j0", 1400))
    text = store.path.read_text().replace("joints.j0", "Joints.J0")
    store.path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert store.load() == joint("j0", 1400)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format_version = 2", "format_version is 2"),
        ("", "format_version is missing"),
        ("format_version = 1\nclock_hz = 50", "clock_hz"),
        ("format_version = 1\njoints.j0 = {centre_us = 1500, us_per_deg = 0}", "us_per_deg"),
        ("format_version = 1\njoints.j9 = {centre_us = 1500, us_per_deg = 7}", "j9"),
        ("format_version = 1\njaws.g1 = {open_us = 1500, closed_us = 1500}", "closed_us"),
    ],
)
def test_a_file_that_could_misdrive_the_robot_is_refused(tmp_path, text, words):
    (path := tmp_path / "calibration.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        CalibrationStore(path).load()

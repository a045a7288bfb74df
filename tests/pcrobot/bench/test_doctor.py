import itertools
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from config.robot import load_robot
from runtime.doctor import host
from runtime.doctor.host import bus_speed_check, supply_check
from runtime.session import open_session

NO_SUCH_HARDWARE = '[wiring]\ni2c_bus = 999\n[camera]\nsource = "usb:/dev/no-such-camera"\n'


def verdicts(done):
    return {c["name"]: c for c in done.json["checks"] if c["verdict"] in ("warn", "fail")}


def test_a_sound_robot_passes_and_nothing_moves(run):
    done = run("doctor --sim --world w.json --json")
    assert done.status == 0 and verdicts(done) == {}
    assert run("servo list --sim --world w.json --json").json["mode"] == "off"


@pytest.mark.parametrize(
    ("fault", "check", "words", "status"),
    [
        ("mux-clash", "TCA9548A", "mux-clash", 1),
        ("clock-error", "PCA9685 clock", "clock-error", 1),
        ("uncalibrated", "calibration", "imu and servos", 1),
        ("imu-clone:a2", "IMU a2", "imu-clone", 0),
        ("imu-dead:a3@0", "IMU a3", "nothing", 1),
        ("imu-frozen:g2@0.08", "IMU g2", "MPU6050 that", 1),
        ("pca-reset@0.4", "PCA9685", "reset", 1),
    ],
)
def test_what_is_wrong_is_named_with_a_fix(run, fault, check, words, status):
    done = run(f"doctor --sim --json --no-camera --fault {fault}")
    assert done.status == status
    assert words in verdicts(done)[check]["found"]
    assert all(check["fix"] for check in verdicts(done).values())


def test_a_board_is_checked_for_its_firmware_and_its_beat(run, micropython):
    done = run("doctor --sim --link serial --no-camera --json")
    found = {check["name"]: check["found"] for check in done.json["checks"]}
    assert done.status == 0 and "micropython" in found["firmware"]
    assert re.fullmatch(r"at worst [\d.]+ ms, [012] of 50 statuses missed", found["board's tick"])


def test_a_bundle_has_all_that_a_bug_report_needs(run, tmp_path):
    (tmp_path / "r.toml").write_text("[control]\nend_margin_mm = 123")
    flags = "--sim --world w.json --robot r.toml"
    run(f"climb free-climb --known-map --pace fast --log a.mcap --fault host-crash@0.6 {flags}")
    for _ in range(2):
        done = run(f"doctor --no-camera --json --bundle b.zip --fault imu-dead:a1@0 {flags}")
    bundle = zipfile.ZipFile(tmp_path / "b.zip")
    assert done.status == 1 and json.loads(bundle.read("findings.json")) == done.json["checks"]
    assert json.loads(bundle.read("settings.json"))["control"]["end_margin_mm"] == 123
    assert tomllib.loads(bundle.read("calibration.toml").decode())["clock_hz"] > 2e7
    assert b"numpy==" in bundle.read("versions.json")
    assert bundle.read("last-flight.mcap") == (tmp_path / "a.mcap").read_bytes()


@pytest.mark.parametrize("name", ["notes.txt", ".", "absent/b.zip"])
def test_a_bundle_replaces_nothing_else(run, tmp_path, name):
    (tmp_path / "notes.txt").write_text("mine")
    assert run(f"doctor --sim --no-camera --bundle {name}").status == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_robot_that_was_never_unmounted_is_on_the_pole_even_with_no_pulses(run):
    flags = "--sim --world w.json"
    assert run(f"mount free-climb --yes {flags}").status == 0
    with open_session(load_robot(), sim=True, world=Path("w.json")) as session:
        session.simulation.pca.reset()
        session.link.close = lambda: None
    refused = run(f"servo center --yes {flags}")
    assert refused.status == 1 and "has not been unmounted" in refused.text
    assert run(f"unmount --yes {flags}").status == 0
    assert run(f"servo list --json {flags}").json["mode"] == "off"


@pytest.mark.parametrize(("hertz", "verdict"), [(100_000, "fail"), (400_000, "ok"), (None, "skip")])
def test_the_bus_speed_is_read_from_the_device_tree(tmp_path, hertz, verdict):
    (node := tmp_path / "bus/i2c/devices/i2c-1/of_node").mkdir(parents=True)
    if hertz:
        (node / "clock-frequency").write_bytes(hertz.to_bytes(4, "big"))
    assert bus_speed_check(1, tmp_path).verdict == verdict


@pytest.mark.parametrize(
    ("flags", "verdict"), [("0x0", "ok"), ("0x50000", "warn"), ("0x50005", "fail"), ("?", "skip")]
)
def test_undervoltage_is_read_from_the_firmware(tmp_path, monkeypatch, flags, verdict):
    (tool := tmp_path / "vcgencmd").write_text(f"#!/bin/sh\necho 'throttled={flags}'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert supply_check().verdict == verdict


@pytest.mark.parametrize(
    ("slower", "verdict", "pace"),
    [(4, "ok", "either"), (10, "warn", "only the paper"), (15, "fail", "neither")],
)
def test_the_computer_is_timed_and_told_its_pace(monkeypatch, slower, verdict, pace):
    clock = itertools.count(step=slower * host.REFERENCE_S)
    monkeypatch.setattr(host.time, "thread_time", lambda: next(clock))
    check = host.speed_check()
    assert check.verdict == verdict and f"keeps {pace} pace" in check.found


@pytest.mark.parametrize(("megabytes", "verdict"), [(416, "fail"), (906, "ok")])
def test_a_zero_2_w_has_too_little_memory(monkeypatch, megabytes, verdict):
    sizes = {"SC_PAGE_SIZE": 4096, "SC_PHYS_PAGES": megabytes * 256}
    monkeypatch.setattr(os, "sysconf", sizes.get)
    assert host.memory_check().verdict == verdict


@pytest.mark.parametrize("link", ["", "--link serial --port no-such-port"])
@pytest.mark.parametrize(
    "line",
    [
        *("doctor", "mount", "unmount", "servo set j0 10", "servo sweep j0"),
        *(f"servo {verb}" for verb in ("list", "center", "jog", "test", "release")),
        *(f"calibrate {part}" for part in ("clock", "imu", "servos", "grip --material wood")),
    ],
)
def test_without_hardware_each_command_fails_with_advice(run, tmp_path, line, link):
    (tmp_path / "robot.toml").write_text(NO_SUCH_HARDWARE)
    done = run(f"{line} {link} --robot robot.toml")
    assert done.status == 1
    assert ("no-such-port" if link else "add --sim") in done.text


def test_the_shell_completes_commands():
    words = {
        "_PCROBOT_COMPLETE": "complete_bash",
        "COMP_WORDS": "pcrobot servo s",
        "COMP_CWORD": "2",
    }
    offered = subprocess.check_output([sys.executable, "-m", "pcrobot"], env=os.environ | words)
    assert offered.split() == [b"set", b"sweep"]

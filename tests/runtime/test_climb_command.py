import json
import re
import signal
import sys

import pexpect
import pytest
from platformdirs import user_state_path

from config.errors import InputError
from config.saving import Kind, check_output
from runtime.log.reader import FlightLog
from runtime.replay import replay
from simulation.faults import KINDS

SIM = ("--sim", "--known-map", "--pace", "fast")
CLIMB = ("climb", "paper-single-step", *SIM)
LONG = ("climb", "free-climb", "--sim", "--known-map")


def test_the_json_result_and_the_default_log(pcrobot):
    done = pcrobot(*CLIMB, "--json", "--seed", 3)
    result = done.json
    assert (done.returncode, result["outcome"], result["grips"]) == (0, "reached", 2)
    assert result.keys() == {
        "outcome",
        "reason",
        "code",
        "duration_s",
        "grips",
        "highest_mm",
        "doubt_mm",
        "obstacles",
        "truth",
    }
    box = {"bottom_mm": 540, "height_mm": 40, "width_mm": 130, "speed_mm_s": 0}
    assert result["obstacles"] == [box]
    assert result["truth"].keys() == {
        "g1_mm",
        "g2_mm",
        "collisions",
        "slip_mm",
        "highest_mm",
        "crept_deg",
        "grip_margin",
        "unproved_releases",
        "touches",
    }
    assert result["truth"]["grip_margin"] > 1
    assert min(result["truth"]["g1_mm"], result["truth"]["g2_mm"]) > 620

    (log,) = user_state_path("pcrobot").rglob("*.mcap")
    assert str(log) in done.stderr
    replayed = pcrobot("replay", log)
    assert replayed.returncode == 0 and "the same commands on all" in replayed.stdout


def test_the_seed_repeats_a_climb_exactly(fly):
    def flown(seed):
        result = fly("i2c-nack@1", "host-crash@2.1", seed=seed)
        ticks = [message for topic, _, message in FlightLog(result.log) if topic == "/tick"]
        return result.as_json(), [(tick["status"], tick["command"]) for tick in ticks]

    assert flown(1) == flown(1) != flown(2)


@pytest.mark.parametrize(
    ("arguments", "code", "outcome"),
    [
        ((*CLIMB, "--fault", "imu-dead@0"), 1, "held"),
        (("climb", "too-big", *SIM), 3, "blocked"),
        ((*CLIMB, "--fault", "host-crash@1.5", "--log", "/dev/full"), 4, "held"),
        ((*CLIMB, "--fault", "servo-power@1"), 5, "fell"),
    ],
)
def test_exit_statuses(pcrobot, arguments, code, outcome):
    done = pcrobot(*arguments, "--json")
    assert (done.returncode, done.json["outcome"]) == (code, outcome)


def test_help_lists_every_fault_and_an_unknown_one_is_refused(pcrobot, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert set(re.findall(r"[\w-]+", pcrobot("climb", "--help").stdout)) >= KINDS.keys()
    done = pcrobot(*CLIMB, "--fault", "imu-deaf@1")
    assert done.returncode == 2 and "did you mean imu-dead?" in done.stderr


def test_without_hardware_it_says_what_to_do(pcrobot, tmp_path):
    (tmp_path / "robot.toml").write_text("[wiring]\ni2c_bus = 99")
    done = pcrobot("climb", "paper-multistep", "--robot", "robot.toml", "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "add --sim" in done.stderr


def test_a_log_or_report_overwrites_nothing_precious(fly, tmp_path):
    log = fly("host-crash@0.1").log
    (notes := tmp_path / "notes.toml").write_text("mine")
    for kind, path, words in [
        (Kind.LOG, notes, "not a flight log"),
        (Kind.LOG, tmp_path, "is a folder"),
        (Kind.LOG, tmp_path / "absent" / "a.mcap", "No such file"),
        (Kind.REPORT, log, "not a flight report"),
    ]:
        with pytest.raises(InputError, match=words):
            check_output(path, kind)
    assert notes.read_text() == "mine"


def test_step_asks_before_each_move(pcrobot, tmp_path):
    done = pcrobot(*CLIMB, "--step", "--json", "--log", "a.mcap", stdin="Y\r\nn\n")
    assert (done.returncode, done.json["grips"]) == (4, 1)
    assert re.findall(r"Move (g\d) to \d+ mm\?", done.stderr) == ["g1", "g2"]
    assert replay(FlightLog(tmp_path / "a.mcap")).differing_ticks == 0


def test_a_terminal_shows_progress_and_ctrl_c_holds(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    arguments = ["-m", "pcrobot", *LONG, "--log", "a.mcap"]
    with pexpect.spawn(sys.executable, arguments, cwd=tmp_path, timeout=200) as terminal:
        terminal.expect(rb"\d s +(curl|stride) +\d+ mm")
        terminal.sendintr()
        terminal.expect(rb"Held after .* stopped by Ctrl-C")
        terminal.expect(rb"with 0 collisions")
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 4
    found = replay(FlightLog(tmp_path / "a.mcap"))
    assert (found.complete, found.differing_ticks) == (True, 0)


@pytest.mark.thorough
def test_a_dropped_connection_does_not_end_the_climb(start, tmp_path):
    climb = start("climb", "paper-single-step", "--sim", "--known-map", "--log", "a.mcap")
    assert "is moving" in climb.stderr.readline()
    for pipe in (climb.stdin, climb.stdout, climb.stderr):
        pipe.close()
    climb.send_signal(signal.SIGHUP)
    assert climb.wait() == 0
    assert list(FlightLog(tmp_path / "a.mcap"))[-1][2]["outcome"] == "reached"


def test_sigterm_in_mid_flip_holds(start):
    climb = start(*LONG, "--json")
    climb.stderr.readline()
    climb.terminate()
    result = json.loads(climb.communicate()[0])
    assert (climb.returncode, result["outcome"], result["truth"]["collisions"]) == (4, "held", 0)

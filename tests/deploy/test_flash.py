"""The real mpremote and mpy-cross, against the real interpreter."""

import os
from contextlib import closing

import pytest

from config.calibration import Calibration
from config.errors import HardwareError
from config.scenario import load_scenario
from controller.links.messages import Command, Order
from controller.links.serial import SerialLink
from deploy import flash as flasher
from deploy.image import build_image, build_name, native_processor
from drivers.clock import RealClock
from drivers.serial_port import SerialPort
from runtime.backends.simulated import PacedClock
from runtime.flashing import board_to_flash
from simulation.board.board import SimulatedBoard
from simulation.hardware import SimulatedHardware


@pytest.fixture
def boot(robot, micropython, tmp_path, monkeypatch):
    """Power up a board whose flash is tmp_path/flash. It is sent bytecode, which copies sooner."""
    monkeypatch.setattr(flasher, "native_processor", lambda mpy: None)
    boards = []
    (tmp_path / "flash").mkdir()

    def boot(scenario=None):
        hardware = SimulatedHardware(robot, scenario, two_buses=True)
        boards.append(SimulatedBoard(hardware, tmp_path / "flash", tmp_path / "port", micropython))
        return boards[0], SerialPort(str(tmp_path / "port")), PacedClock(hardware)

    yield boot
    boards[0].power_off()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.thorough
def test_flash_sim_replaces_a_running_firmware(pcrobot, micropython):
    done = pcrobot("flash", "--sim", "--json")
    assert done.returncode == 0 and done.json["replaced"]
    assert done.json["firmware"].startswith(f"{build_name()} on micropython")


@pytest.mark.thorough
def test_an_interrupted_flash_starts_nothing_and_is_mended_by_the_next(boot, robot, tmp_path):
    flash = tmp_path / "flash"
    (flash / "main.py").write_text("import time\nwhile True:\n    time.sleep_ms(50)\n")
    (flash / "main.py.old").write_text("older")
    board, port, clock = boot()

    class Impatient:
        now = clock.now

        def sleep_until(self, deadline_s):
            clock.sleep_until(deadline_s)
            if len(list(flash.rglob("*.mpy"))) == 3:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        flasher.flash(robot, port, Impatient(), print)
    assert not (flash / "main.py").exists()
    (flash / "pcrobot/stale.py").write_text("a leftover source file would hide a compiled one")

    assert flasher.flash(robot, port, clock, print).replaced is None
    assert "sleep_ms(50)" in (flash / "main.py.old.old").read_text()
    assert (flash / "main.py.old").read_text() == "older"
    assert not list((flash / "pcrobot").rglob("*.py")) and board.boots == 2


def test_it_is_refused_on_the_pole_and_disarms_the_watchdog_once_off(boot, robot, tmp_path):
    build_image(robot, tmp_path / "flash")
    before = contents(tmp_path / "flash")
    board, port, clock = boot(load_scenario("free-climb", robot))
    with pytest.raises(HardwareError, match="may be holding on"):
        flasher.flash(robot, port, clock, print)
    assert contents(tmp_path / "flash") == before and board.boots == 1

    with closing(SerialLink(robot, Calibration(), port, clock)) as link:
        for order in (Order.BENCH, Order.RELEASE):
            link.exchange(Command(order))
            clock.sleep_until(clock.now() + 0.04)
    assert flasher.flash(robot, port, clock, print).replaced
    assert board.boots == 3  # once to disarm it, and once to start the new firmware


def test_a_file_that_arrives_damaged_is_never_started(boot, robot, tmp_path):
    _, port, clock = boot()
    victim = tmp_path / "flash/pcrobot/main.py"

    class Rotting:
        now = clock.now

        def sleep_until(self, deadline_s):
            clock.sleep_until(deadline_s)
            if victim.exists():
                victim.write_text("rot")

    with pytest.raises(HardwareError, match=r"main\.py did not arrive intact"):
        flasher.flash(robot, port, Rotting(), print)
    assert not (tmp_path / "flash/main.py").exists()


def test_a_board_without_micropython_gets_instructions(robot, monkeypatch):
    monkeypatch.setattr(flasher, "GREETING_S", 0.1)
    monkeypatch.setattr(flasher, "CONSOLE_S", 0.5)
    ends = os.openpty()
    with pytest.raises(HardwareError, match="hold BOOTSEL"):
        flasher.flash(robot, SerialPort(os.ttyname(ends[1])), RealClock(), print)
    for end in ends:
        os.close(end)
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    with pytest.raises(HardwareError, match="hold BOOTSEL"):
        board_to_flash(robot, sim=False, world=None, port=None).__enter__()


@pytest.mark.parametrize(
    ("mpy", "processor"),
    [(4870, "armv6m"), (7942, "armv6m"), (4614, None), (11014, None)],
    ids=["Pico", "Pico 2", "Pico with MicroPython 1.22", "ESP32"],
)
def test_machine_code_goes_only_to_a_board_that_can_run_it(mpy, processor):
    assert native_processor(mpy) == processor


def test_the_compiler_emits_the_machine_code_that_those_boards_run(robot, tmp_path):
    build_image(robot, tmp_path, native="armv6m")
    _, version, flags = (tmp_path / "pcrobot/firmware/spine.mpy").read_bytes()[:3]
    assert native_processor(flags << 8 | version) == "armv6m"


def test_an_old_micropython_is_refused_before_anything_is_copied(
    boot, robot, monkeypatch, tmp_path
):
    monkeypatch.setattr(flasher, "GREETING_S", 0.1)
    monkeypatch.setattr(flasher, "_PROBE", "print('mpy 4102 1 19')")
    _, port, clock = boot()
    with pytest.raises(HardwareError, match=r"MicroPython 1\.19 cannot run"):
        flasher.flash(robot, port, clock, print)
    assert not contents(tmp_path / "flash")


def test_a_dry_run_lists_the_files_and_opens_no_port(pcrobot):
    done = pcrobot("flash", "--dry-run", "--port", "absent", "--json")
    assert done.returncode == 0 and done.json["files"]["pcrobot/firmware/spine.mpy"] > 0

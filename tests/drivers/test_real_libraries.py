"""The code that runs only on a robot: the real gpiod, smbus2 and pyserial, over fake devices."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from smbus2 import smbus2

from controller.links.messages import TICK_S, Command, Order
from drivers import i2c
from runtime.backends import real
from runtime.backends.simulated import flashed_board
from runtime.lock import BusyError
from simulation.hardware import SimulatedHardware

HERE = Path(__file__).parent
USE_THE_PINS = """
from pathlib import Path
from config.errors import HardwareError
from config.wiring import PiPins
from drivers import pins

def attempt(**wired):
    try:
        with pins.open_pins(PiPins(**wired)) as header:
            released = header.button()
            Path("pressed").touch()
            print(released, header.button(), header.period_ns())
            Path("pressed").unlink()
    except HardwareError as error:
        print(error)

pins.DEVICES = Path.cwd()
Path("gpiochip0").symlink_to("/dev/null")
attempt(button_pin=17)
Path("gpiochip4").symlink_to("/dev/zero")
attempt(button_pin=17, loopback_pin=27)
attempt(button_pin=17)
attempt(loopback_pin=27)
attempt(button_pin=40)
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and cc")
def test_gpiod_reads_the_button_and_times_the_pulses(tmp_path):
    kernel = tmp_path / "kernel.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", kernel, HERE / "gpiochip.c"], check=True)
    environment = os.environ | {"LD_PRELOAD": str(kernel), "PYTHONPATH": str(HERE.parents[1])}
    said = subprocess.check_output(
        [sys.executable, "-c", USE_THE_PINS], cwd=tmp_path, env=environment, text=True
    )
    no_header, both, button, loopback, no_such_pin = said.splitlines()
    assert "no Raspberry Pi header" in no_header and "BCM numbers" in no_such_pin
    assert both == "False True 19000000"
    assert (button, loopback) == ("False True 0", "False False 19000000")


def moves_a_servo(backend, hardware):
    command = Command(Order.BENCH, 1, 0, ((0, 0, 0, 300, 0, 0),), True)
    statuses = []
    for _ in range(12):
        statuses.append(backend.link.exchange(command))
        hardware.sleep_until(hardware.now() + TICK_S)
    pulse_us = hardware.servo_pulses_us()[3]
    return all(statuses[-1].imus) and pulse_us == pytest.approx(300 * 4.88, rel=0.1)


def test_smbus2_drives_the_chips_and_locks_the_bus(robot, tmp_path, monkeypatch):
    hardware, device = SimulatedHardware(robot, None), tmp_path / "i2c-1"
    device.touch()

    def kernel(_, request, argument):
        if request == smbus2.I2C_FUNCS:
            argument.value = smbus2.I2cFunc.I2C
        elif request == smbus2.I2C_RDWR:
            hardware.servo_bus.i2c_rdwr(*argument.msgs[: argument.nmsgs])

    really_open = os.open
    monkeypatch.setattr(
        os, "open", lambda path, *rest: really_open(device if path == "/dev/i2c-1" else path, *rest)
    )
    monkeypatch.setattr(smbus2, "ioctl", kernel)
    monkeypatch.setattr(i2c.fcntl, "ioctl", kernel)
    monkeypatch.setattr(real, "RealClock", lambda: hardware)
    with ExitStack() as stack:
        backend = real.RealBackend(stack, robot, False, None, tmp_path, hardware.calibration())
        assert moves_a_servo(backend, hardware)
        with pytest.raises(BusyError, match="another user"):
            real.RealBackend(stack, robot, False, None, tmp_path, None)
    assert hardware.servo_pulses_us()[3]  # closing it leaves the servos on


def test_pyserial_drives_the_firmware(robot, micropython, tmp_path, monkeypatch):
    hardware = SimulatedHardware(robot, None, two_buses=True)
    monkeypatch.setattr(real, "RealClock", lambda: hardware)
    with flashed_board(hardware, micropython, "rp2") as board, ExitStack() as stack:
        port = str(board.cable.name)
        backend = real.RealBackend(stack, robot, True, port, tmp_path, hardware.calibration())
        assert moves_a_servo(backend, hardware)

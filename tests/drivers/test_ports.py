"""The host's real buses and pins, on stand-ins for the devices and programs behind them."""

import os
import termios
from types import SimpleNamespace

import pytest

from config.errors import HardwareError
from drivers import i2c, serial_port
from drivers.cold_start import cold_start
from drivers.serial_port import SerialPort, find_port
from simulation.board.cable import Cable
from simulation.chips.bus import Bus
from simulation.chips.pca9685 import Pca9685


@pytest.fixture
def terminal():
    far, near = os.openpty()
    port = SerialPort(os.ttyname(near))
    port.open()
    os.close(near)
    yield far, port
    port.close()


def test_each_end_of_the_cable_reads_all_that_the_other_has_written(tmp_path):
    """Linux passes a terminal's bytes on in its own time, and a seed must repeat all the same."""
    cable = Cable(tmp_path / "port", seed=0)
    cable.plug()
    port = SerialPort(str(cable.name))
    port.open()
    for write, read in ((port.write, cable.from_host), (cable.to_host, port.read)):
        for delay in range(4000):
            for _ in range(3):
                sum(range(delay))
                write(bytes(50))
            assert len(read()) == 150
    port.close()
    cable.unplug()


def test_a_port_that_nobody_reads_drops_bytes_and_does_not_wait(terminal):
    far, port = terminal
    for _ in range(1000):
        port.write(bytes(1000))
    assert port.is_open and os.read(far, 4) == bytes(4)
    os.close(far)


def test_a_port_that_hangs_up_is_closed_without_an_exception(terminal):
    far, port = terminal
    os.close(far)
    assert port.read() == b"" and not port.is_open
    port.write(b"lost")


def test_the_termios_error_of_a_port_that_has_hung_up_does_not_escape(terminal, monkeypatch):
    far, port = terminal
    os.close(far)
    with pytest.raises(termios.error):
        port._serial.reset_output_buffer()
    monkeypatch.setattr(serial_port.serial.Serial, "out_waiting", 1)  # as USB leaves unsent bytes
    port.write(b"lost")
    assert not port.is_open


@pytest.mark.parametrize(("name", "advice"), [("absent", "no such port"), ("file", "serial port")])
def test_what_is_not_a_port_is_explained(tmp_path, name, advice):
    (tmp_path / "file").touch()
    with pytest.raises(HardwareError, match=advice):
        SerialPort(str(tmp_path / name)).open()


def test_the_board_is_found_by_its_maker_and_known_by_its_lasting_name(tmp_path, monkeypatch):
    pico, modem, esp32 = (
        SimpleNamespace(device=str(tmp_path / name), vid=vid, description=name)
        for name, vid in (("ttyACM0", 0x2E8A), ("ttyS0", None), ("ttyUSB0", 0x10C4))
    )
    (tmp_path / "by-id").mkdir()
    (tmp_path / "by-id/usb-Pico").symlink_to(pico.device)
    monkeypatch.setattr(serial_port, "BY_ID", tmp_path / "by-id")
    plugged = [modem, pico]
    monkeypatch.setattr(serial_port.list_ports, "comports", lambda: plugged)
    assert find_port(None) == find_port(pico.device) == str(tmp_path / "by-id/usb-Pico")
    plugged.append(esp32)
    with pytest.raises(HardwareError, match=r"ttyACM0.*ttyUSB0.*--port"):
        find_port(None)


@pytest.mark.parametrize(
    ("error", "advice"),
    [(FileNotFoundError(2, "No such file"), "deploy"), (PermissionError(13, "Denied"), "usermod")],
)
def test_a_bus_that_cannot_be_opened_comes_with_advice(monkeypatch, error, advice):
    def fail(*_):
        raise error

    monkeypatch.setattr(i2c.PiSmbus, "open", fail)
    with pytest.raises(HardwareError, match=f"/dev/i2c-1.*{advice}"):
        i2c.PiSmbus(1)


@pytest.mark.parametrize(("processor", "function"), [("bcm2711", "a0"), ("bcm2712", "a3")])
def test_the_pis_bus_is_cleared_with_nine_clocks(tmp_path, monkeypatch, processor, function):
    (tmp_path / "compatible").write_text(f"raspberrypi\0brcm,{processor}\0")
    monkeypatch.setattr(i2c, "_COMPATIBLE", tmp_path / "compatible")
    pinctrl, ioctls = tmp_path / "pinctrl", []
    pinctrl.write_text(f'#!/bin/sh\necho "$*" >> {tmp_path}/log\n')
    pinctrl.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(i2c.PiSmbus, "open", lambda *_: None)
    monkeypatch.setattr(i2c.fcntl, "ioctl", lambda _, *request: ioctls.append(request))
    bus = i2c.PiSmbus(1)
    bus.clear()
    bus._clearing.wait()
    log = (tmp_path / "log").read_text().splitlines()
    assert log.count("set 3 op dl") == 9 and log[-1] == f"set 2,3 {function}"
    assert ioctls == [(0x0702, 2)]


def test_adafruits_library_cold_starts_a_sleeping_chip_without_its_old_pulses():
    pca = Pca9685()
    bus = Bus([pca])
    pca.start_pulsing({0: 1500}, prescale=30)
    bus.transfer(0x40, b"\x00\x30")
    cold_start(i2c.HostI2c(bus), 0x40)
    pca.advance(0.04)
    assert (pca.registers[0], pca.registers[0xFE]) == (0x20, 121) and not any(pca.pulses_us)

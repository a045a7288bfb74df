"""Puts the firmware on a MicroPython board with mpremote.

main.py is removed first and put back last, by a rename, after everything else has been verified.
A flash that is cut short therefore leaves a board that boots to its console and can be flashed
again, never one that runs half a firmware.
"""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from config.calibration import Calibration
from config.errors import HardwareError
from config.robot import Robot
from controller.links import frames
from controller.links.serial import SerialLink
from deploy.image import FOLDER, MPY_FORMAT, build_image, build_name, file_sizes, native_processor
from drivers.clock import Clock
from drivers.serial_port import SerialPort
from firmware import wire

INSTALL_MICROPYTHON = """\
To put MicroPython (1.23 or later) on the board, get its file from micropython.org/download, then:
  Pico:  hold BOOTSEL while plugging in the USB cable, and copy the .uf2 file to the drive that
         appears (RPI-RP2, or RP2350 on a Pico 2).
  ESP32: pip install esptool; esptool erase-flash; esptool write-flash 0x1000 FILE.bin
         (0 in place of 0x1000 on an S3, C3 or C6).
Then run `pcrobot flash` again."""

GREETING_S = 2.5
RESTART_S = 10.0
CONSOLE_S = 15.0
COPY_S = 120.0
QUIT_ATTEMPTS = 4
POLL_S = 0.002

OLDEST_MICROPYTHON = (1, 20)  # before it, a Pico's I2C had no timeout

_PROBE = """
from sys import implementation
print('mpy', getattr(implementation, '_mpy', 0), *implementation.version[:2])
"""
_CLEAR = f"""
import os
def wipe(folder):
    for entry in list(os.ilistdir(folder)):
        (wipe if entry[1] == 0x4000 else os.remove)(folder + '/' + entry[0])
    os.rmdir(folder)
names = os.listdir()
if 'main.py' in names:
    with open('main.py', 'rb') as file:
        ours = b'PCRobot firmware' in file.read(40)
    if ours:
        os.remove('main.py')
    else:
        backup = 'main.py.old'
        while backup in names:
            backup += '.old'
        os.rename('main.py', backup)
        print('kept', backup)
if '{FOLDER}' in names:
    wipe('{FOLDER}')
"""
_DIGESTS = """
import binascii, hashlib
for name in {names}:
    digest = hashlib.sha256()
    with open(name, 'rb') as file:
        while chunk := file.read(512):
            digest.update(chunk)
    print(name, binascii.hexlify(digest.digest()).decode())
"""
_COMMIT = f"import os; os.rename('{FOLDER}/main.py', 'main.py')"


@dataclass(frozen=True)
class Flashed:
    firmware: str  # as the board now describes itself
    files: dict[str, int]  # the bytes in each
    replaced: str | None  # the PCRobot firmware that was running
    backup: str | None  # the new name of a main.py that was not ours


def flash(robot: Robot, port: SerialPort, clock: Clock, say: Callable[[str], None]) -> Flashed:
    """Raises HardwareError, and refuses before changing anything if a servo is pulsing."""
    replaced = _leave_firmware(port, clock)
    native = native_processor(_check_interpreter(port, clock))
    with tempfile.TemporaryDirectory() as name:
        image = Path(name)
        build_image(robot, image, native=native)
        files = file_sizes(image)
        shutil.move(image / "main.py", image / FOLDER)
        say(f"Copying the firmware to {port.name}")
        backup = _copy(image, port, clock)
    say("Verified; restarting the board")
    _mpremote(port, clock, CONSOLE_S, "exec", _COMMIT, "+", "reset")
    clock.sleep_until(clock.now() + 0.5)  # mpremote returns just before the board resets
    welcome = _greet(port, clock, RESTART_S)
    port.close()
    if welcome is None or not welcome.firmware.startswith(build_name()):
        raise HardwareError(
            f"{port.name}: the firmware was copied but did not start. Check the pins in "
            f"[wiring.board]; `mpremote connect {port.name} repl`, then Ctrl-D, shows its error."
        )
    link = SerialLink(robot, Calibration(), port, clock)
    link.close()
    return Flashed(link.firmware, files, replaced, backup)


def _leave_firmware(port: SerialPort, clock: Clock) -> str | None:
    """Ask a running firmware to drop to the console. One with a watchdog restarts first."""
    port.open()
    try:
        first = welcome = _greet(port, clock, GREETING_S)
        for _ in range(QUIT_ATTEMPTS):
            if welcome is None:
                return first.firmware if first else None
            if welcome.pulsing:
                raise HardwareError(
                    "The servos are powered, so the robot may be holding on; nothing was changed. "
                    "Take it off the pole with `pcrobot unmount --link serial`, or on the bench "
                    "run `pcrobot servo release --link serial`, then flash again. If those are "
                    "refused, hold the robot, and switch it and the board off and on."
                )
            port.write(wire.frame(wire.QUIT, 0, 0))
            clock.sleep_until(clock.now() + 0.1)
            welcome = _greet(port, clock, RESTART_S if welcome.watchdog_armed else 0.3)
        raise HardwareError(f"{port.name}: the firmware will not stop. Replug the board and retry.")
    finally:
        port.close()


def _greet(port: SerialPort, clock: Clock, seconds: float) -> frames.Welcome | None:
    """A HELLO without limits asks for no session, so it disturbs none."""
    reader, deadline = wire.Reader(), clock.now() + seconds
    port.read()  # whatever answered an earlier greeting
    while clock.now() < deadline:
        if not port.is_open:
            with suppress(HardwareError):
                port.open()
        port.write(wire.frame(wire.HELLO, 0, 0))
        clock.sleep_until(clock.now() + 0.1)
        for payload in filter(None, map(reader.feed, port.read())):
            if welcome := frames.read_welcome(payload):
                return welcome
    return None


def _check_interpreter(port: SerialPort, clock: Clock) -> int:
    """Returns its `sys.implementation._mpy`."""
    try:
        answer = _mpremote(port, clock, CONSOLE_S, "exec", _PROBE)
    except HardwareError:
        raise HardwareError(
            f"{port.name}: no MicroPython console answers there.\n{INSTALL_MICROPYTHON}"
        ) from None
    numbers = next((line for line in answer if line.startswith("mpy ")), "mpy 0 0 0")
    mpy, major, minor = map(int, numbers.split()[1:])
    if mpy & 255 != MPY_FORMAT or (major, minor) < OLDEST_MICROPYTHON:
        raise HardwareError(
            f"{port.name}: MicroPython {major}.{minor} cannot run the firmware, which needs 1.20 "
            f"or later, with version {MPY_FORMAT} .mpy files; nothing was changed.\n"
            f"{INSTALL_MICROPYTHON}"
        )
    return mpy


def _copy(image: Path, port: SerialPort, clock: Clock) -> str | None:
    digests = {
        path.relative_to(image).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in image.rglob("*.*")
    }
    steps = ("exec", _CLEAR, "+", "cp", "-r", str(image / FOLDER), f":{FOLDER}", "+", "exec")
    lines = _mpremote(port, clock, COPY_S, *steps, _DIGESTS.format(names=list(digests)))
    for name, digest in digests.items():
        if f"{name} {digest}" not in lines:
            raise HardwareError(
                f"{port.name}: {name} did not arrive intact, so the firmware was not started. "
                "Try another USB cable, and flash again."
            )
    return next((line.removeprefix("kept ") for line in lines if line.startswith("kept ")), None)


def _mpremote(port: SerialPort, clock: Clock, seconds: float, *steps: str) -> list[str]:
    """The lines that it printed."""
    command = [sys.executable, "-m", "mpremote", "connect", f"port:{port.name}", *steps]
    deadline = clock.now() + seconds
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            while process.poll() is None and clock.now() < deadline:
                clock.sleep_until(clock.now() + POLL_S)
            finished = process.poll() is not None
        finally:
            process.kill()
            process.wait()
        output.seek(0)
        lines = output.read().strip().splitlines()
    if process.returncode:
        cause = lines[-1] if finished and lines else "the board stopped answering"
        raise HardwareError(f"{port.name}: mpremote failed: {cause}. It is safe to flash again.")
    return lines

"""The files that go on the board."""

import hashlib
import json
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import mpy_cross

import firmware
from config.errors import HardwareError
from config.robot import Robot
from controller.links.frames import settings_crc, spine_settings

FOLDER = "pcrobot"  # on the board; main.py is the only file outside it
MPY_FORMAT = 6
PICO = "armv6m"

_NATIVE_SUB_VERSION = 3
# By MicroPython's numbers. Every Cortex-M runs the Pico's code; x64 is the simulated board.
_PROCESSORS = {2: "x64"} | dict.fromkeys(range(4, 9), PICO)

_ROOT = Path(firmware.__file__).parents[1]
_MAIN = _ROOT / "firmware" / "main.py"
_VIPER_CODEC = Path("firmware/viper_codec.py")


def native_processor(mpy: int) -> str | None:
    """What to compile machine code for, given a board's `sys.implementation._mpy`.

    None for MicroPython before 1.23, whose machine code differs, and for an ESP32, which has too
    little executable memory and is fast enough without.
    """
    if mpy & 0x3FF != _NATIVE_SUB_VERSION << 8 | MPY_FORMAT:
        return None
    return _PROCESSORS.get(mpy >> 10 & 15)


def build_name() -> str:
    """The release, and a digest that changes with any line of the firmware."""
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in [*_modules(), _MAIN]))
    return f"{version('pcrobot')}+{digest.hexdigest()[:8]}"


def build_image(
    robot: Robot, into: Path, *, compiled: bool = True, native: str | None = None
) -> None:
    """Write the board's files under `into`: as machine code, if `native` names a processor."""
    folder = into / FOLDER
    for source in _modules():
        name = source.relative_to(_ROOT)
        if name == _VIPER_CODEC and not native:
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if compiled:
            _compile(name, (folder / name).with_suffix(".mpy"), native)
        else:
            (folder / name).write_bytes(source.read_bytes())
    settings = {
        "build": build_name(),
        "crc": settings_crc(robot).hex(),
        "native": native,
        "spine": spine_settings(robot),
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    (into / "main.py").write_bytes(_MAIN.read_bytes())  # a board never runs main.mpy


def file_sizes(image: Path) -> dict[str, int]:
    files = sorted(image.rglob("*.*"))
    return {path.relative_to(image).as_posix(): path.stat().st_size for path in files}


def pico_file_sizes(robot: Robot) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as into:
        build_image(robot, Path(into), native=PICO)
        return file_sizes(Path(into))


def _modules() -> list[Path]:
    patterns = ("drivers/__init__.py", "drivers/portable/*.py", "firmware/*.py")
    return sorted(path for pattern in patterns for path in _ROOT.glob(pattern) if path != _MAIN)


def _compile(name: Path, output: Path, native: str | None) -> None:
    source = (_ROOT / name).read_text()
    flags = ["-s", str(name), "-o", str(output)]
    if native:
        source = source.replace("\n@viper\n", "\n@micropython.viper\n")
        flags += [f"-march={native}", "-X", "emit=native"]
    compiler = mpy_cross.run(*flags, "-", stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    _, complaint = compiler.communicate(source)
    if compiler.returncode:
        raise HardwareError(f"mpy-cross could not compile {name}: {complaint.strip()}")

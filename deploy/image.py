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
from controller.links.settings import settings_crc, spine_settings

FOLDER = "pcrobot"  # on the board; main.py is the only file outside it
MPY_FORMAT = 6  # MicroPython 1.19 and later

_ROOT = Path(firmware.__file__).parents[1]
_MAIN = _ROOT / "firmware" / "main.py"


def build_name() -> str:
    """The release, and a digest that changes with any line of the firmware."""
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in [*_modules(), _MAIN]))
    return f"{version('pcrobot')}+{digest.hexdigest()[:8]}"


def build_image(robot: Robot, into: Path, *, compiled: bool = True) -> None:
    """Write the board's files under `into`."""
    folder = into / FOLDER
    for source in _modules():
        name = source.relative_to(_ROOT)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if compiled:
            _compile(name, (folder / name).with_suffix(".mpy"))
        else:
            (folder / name).write_bytes(source.read_bytes())
    settings = {
        "build": build_name(),
        "crc": settings_crc(robot).hex(),
        "spine": spine_settings(robot),
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    (into / "main.py").write_bytes(_MAIN.read_bytes())  # a board never runs main.mpy


def file_sizes(robot: Robot) -> dict[str, int]:
    """The bytes in each of the board's files."""
    with tempfile.TemporaryDirectory() as into:
        build_image(robot, Path(into))
        files = sorted(Path(into).rglob("*.*"))
        return {path.relative_to(into).as_posix(): path.stat().st_size for path in files}


def _modules() -> list[Path]:
    patterns = ("drivers/__init__.py", "drivers/portable/*.py", "firmware/*.py")
    return sorted(path for pattern in patterns for path in _ROOT.glob(pattern) if path != _MAIN)


def _compile(name: Path, output: Path) -> None:
    compiler = mpy_cross.run(
        "-s", str(name), "-o", str(output), str(_ROOT / name), stderr=subprocess.PIPE, text=True
    )
    _, complaint = compiler.communicate()
    if compiler.returncode:
        raise HardwareError(f"mpy-cross could not compile {name}: {complaint.strip()}")

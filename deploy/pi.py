"""Sets up a Raspberry Pi: packs one runnable bundle, and runs it here or over ssh."""

import base64
import hashlib
import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

from config.errors import HardwareError, InputError
from deploy import installer
from deploy.installer import PREFIX, ROBOT_FILE, UNITS
from drivers.serial_port import UDEV_NAME, USB_VENDORS

Say = Callable[[str], None]

_FILES = Path(__file__).with_name("files")
_THIS_COMPUTER = Path("/")
_SSH = ("ssh", "-o", "ConnectTimeout=15")
_RECEIVE = 'bundle=$(mktemp) && cat > "$bundle" && echo "$bundle"'
# A dozing radio can hold a request to stop for seconds. 2 turns its power saving off.
_WIFI_AWAKE = b"[connection]\nwifi.powersave=2\n"
PACKAGES = (
    "bringup", "config", "controller", "deploy", "drivers", "firmware", "native",
    "pcrobot", "planning", "platforms", "reports", "runtime", "service", "simulation", "vision",
)  # fmt: skip

_ROOT = Path(__file__).parents[1]
_WHEEL = "Wheel-Version: 1.0\nGenerator: pcrobot\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def bundled_files(robot_text: str | None) -> dict[str, bytes]:
    """What goes on the Pi, by its path from the root."""
    wheel_name, wheel = build_wheel()
    files = {
        f"{PREFIX}/{wheel_name}": wheel,
        f"{PREFIX}/install.sh": (_FILES / "install.sh").read_bytes(),
        f"{PREFIX}/requirements.txt": (_FILES / "requirements.txt").read_bytes(),
        "etc/modules-load.d/pcrobot.conf": b"i2c-dev\n",
        "etc/NetworkManager/conf.d/pcrobot.conf": _WIFI_AWAKE,
        "etc/udev/rules.d/70-pcrobot.rules": _udev_rules().encode(),
    }
    for unit in sorted(_FILES.glob("*.service")):
        files[f"{UNITS}/{unit.name}"] = unit.read_bytes()
    if robot_text is not None:
        files[ROBOT_FILE] = robot_text.encode()
    return files


def deploy(
    files: dict[str, bytes],
    say: Say,
    *,
    host: str | None = None,
    root: Path | None = None,
    user: str | None = None,
    link: str | None = None,
    dry_run: bool = False,
) -> None:
    """To `host`, into the folder `root`, or else to this computer. A dry run contacts no host."""
    _check(host, root, user)
    flags = [f"--{name}={value}" for name, value in (("user", user), ("link", link)) if value]
    flags += ["--dry-run"] if dry_run else []
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch) / "pcrobot.pyz"
        bundle.write_bytes(zipped({"__main__.py": Path(installer.__file__).read_bytes(), **files}))
        here = [sys.executable, "-I", str(bundle), *flags]
        if root is not None:
            _relay([*here, "--staged", f"--root={root}"], say)
        elif host is None:
            if not dry_run and installer.boot_config(installer.Tree(_THIS_COMPUTER, True)) is None:
                raise HardwareError(installer.NOT_A_PI)  # before sudo asks for a password
            _relay(here if dry_run or os.geteuid() == 0 else ["sudo", *here], say)
        elif dry_run:
            login = host.partition("@")[0] if "@" in host else "USER"
            _relay([*here, f"--root={scratch}/empty", "--user", user or login], say)
        else:
            _over_ssh(host, bundle, flags, say)


def _check(host: str | None, root: Path | None, user: str | None) -> None:
    if host is not None and root is not None:
        raise InputError("Give a host or --root, not both: --root is a folder on this computer.")
    if host is not None and not re.fullmatch(r"(\w[\w.-]*@)?\w[\w.:%-]*", host, re.ASCII):
        raise InputError(f"{host!r} is not a host; write it as ssh does, like pi@robot.local.")
    if user is not None and not re.fullmatch(r"\w[\w.-]{0,31}", user, re.ASCII):
        raise InputError(f"--user {user!r} is not a user name; give the Pi's login, like pi.")
    if root is not None:
        nearest = next(folder for folder in (root, *root.absolute().parents) if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"--root {root}: {nearest} is not a folder that you can write to.")
        is_half_a_card = any((root / name).exists() for name in ("boot", "config.txt"))
        if is_half_a_card and installer.boot_config(installer.Tree(root, True)) is None:
            raise InputError(
                f"--root {root}: it has no boot/firmware/config.txt. Mount the card's root "
                "partition there, and its boot partition on boot/firmware within that."
            )


def _over_ssh(host: str, bundle: Path, flags: list[str], say: Say) -> None:
    """Two connections, so that the second has a terminal on which sudo can ask for a password."""
    try:
        copy = [*_SSH, "--", host, _RECEIVE]
        sent = subprocess.run(copy, input=bundle.read_bytes(), stdout=subprocess.PIPE)
    except FileNotFoundError:
        raise HardwareError("ssh is not installed; install it, or deploy on the Pi.") from None
    if sent.returncode or not sent.stdout.strip():
        raise HardwareError(f"Could not copy to {host}. Check that `ssh {host}` logs in.")
    path = sent.stdout.decode(errors="replace").splitlines()[-1]
    run = shlex.join(["sudo", "python3", "-I", path, *flags])
    script = f"{run}; status=$?; rm -f {shlex.quote(path)}; exit $status"
    _relay([*_SSH, *(["-t"] if sys.stdin.isatty() else []), "--", host, script], say)


def _relay(command: list[str], say: Say) -> None:
    """Pass output on as it comes, and not by lines: a password prompt has no newline."""
    try:
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
    except FileNotFoundError:
        raise HardwareError(
            f"{command[0]} is not installed; install it and deploy again."
        ) from None
    with process:
        assert process.stdout is not None
        while chunk := os.read(process.stdout.fileno(), 65536):
            say(chunk.decode(errors="replace"))
    if process.returncode:
        raise HardwareError("The Pi was not fully set up. Any earlier copy there still works.")


def _udev_rules() -> str:
    rules = [
        f'SUBSYSTEM=="tty", ATTRS{{idVendor}}=="{vendor:04x}", SYMLINK+="{UDEV_NAME.name}", '
        'GROUP="dialout", MODE="0660", ENV{ID_MM_DEVICE_IGNORE}="1"\n'
        for vendor in USB_VENDORS
    ]
    return "".join(["# Names the MicroPython board, and keeps ModemManager off it.\n", *rules])


def build_wheel() -> tuple[str, bytes]:
    """The running copy's name and bytes, so that no checkout is needed. They never vary."""
    installed = distribution("pcrobot")
    info = f"pcrobot-{installed.version}.dist-info"
    files = {
        path.relative_to(_ROOT).as_posix(): path.read_bytes()
        for package in PACKAGES
        for path in sorted((_ROOT / package).rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    for name in ("METADATA", "entry_points.txt"):
        files[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{info}/WHEEL"] = _WHEEL.encode()
    record = []
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record.append(f"{name},sha256={digest},{len(data)}\n")
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return f"pcrobot-{installed.version}-py3-none-any.whl", zipped(files)


def zipped(files: dict[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # dated 1980, not now
            entry.external_attr = 0o644 << 16
            writer.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()

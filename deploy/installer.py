"""Runs on the Raspberry Pi, from inside the bundle, with nothing but the standard library.

It changes only what differs, starts and restarts nothing, and never touches a home folder, where
the calibration is kept.
"""

import argparse
import getpass
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

PREFIX = "opt/pcrobot"
ROBOT_FILE = "etc/pcrobot/robot.toml"
UNITS = "etc/systemd/system"
BOOT_CONFIGS = ("boot/firmware/config.txt", "boot/config.txt")  # as it may be mounted
FIRST_USER = "1000"  # of a card that has not been booted yet
NOT_A_PI = (
    "This computer has no /boot/firmware/config.txt, so it is not a Raspberry Pi; nothing was "
    "changed. Name the Pi, as in `pcrobot deploy pi@robot.local`, or use --root DIR."
)

_MOVED = b"The file you are looking for has moved"
_BEGIN, _END = b"# pcrobot: begin", b"# pcrobot: end"
# On a Pi 3 and a Zero 2 W the I2C clock follows the core's, which would otherwise idle at 250 MHz.
_STEADY_CORE = (b"core_freq=400", b"core_freq_min=400")
_BOOT_LINES = (
    _BEGIN,
    *(b"[all]", b"[pi3]", *_STEADY_CORE),
    *(b"[all]", b"[pi02]", *_STEADY_CORE),
    *(b"[all]", b"dtparam=i2c_arm=on", b"dtparam=i2c_arm_baudrate=400000"),
    _END,
)


class Tree:
    """A root folder that reports each change as it makes it, or in a dry run instead."""

    def __init__(self, root: Path, dry_run: bool) -> None:
        self.root = root
        self.dry_run = dry_run

    def read(self, name: str) -> "bytes | None":
        path = self.root / name
        return path.read_bytes() if path.is_file() else None

    def write(self, name: str, content: bytes) -> None:
        if self.read(name) == content:
            print(f"unchanged /{name}")
        elif self._announce("write", f"/{name}"):
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            fresh = path.with_name(f"{path.name}.new")
            with fresh.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())  # a Pi is often switched off at the wall
            fresh.replace(path)

    def link(self, name: str, target: str) -> None:
        path = self.root / name
        if path.is_symlink() and os.readlink(path) == target:
            print(f"unchanged /{name}")
        elif self._announce("link", f"/{name}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.symlink_to(target)

    def remove(self, name: str) -> None:
        if (self.root / name).exists() and self._announce("remove", f"/{name}"):
            (self.root / name).unlink()

    def run(self, *command: str) -> None:
        if self._announce("run", " ".join(command)):
            subprocess.run(command, check=True)

    def _announce(self, verb: str, what: str) -> bool:
        print(f"would {verb} {what}" if self.dry_run else f"{verb} {what}", flush=True)
        return not self.dry_run


def with_fast_i2c(config: bytes) -> bytes:
    """config.txt ending in our block, whose lines override any that came before."""
    newline = b"\r\n" if b"\r\n" in config else b"\n"
    rest = re.sub(_BEGIN + rb".*?" + _END + rb"\r?\n?", b"", config, flags=re.DOTALL)
    if rest and not rest.endswith(b"\n"):
        rest += newline
    return rest + b"".join(line + newline for line in _BOOT_LINES)


def boot_config(tree: Tree) -> "str | None":
    """Its name, if it is there, and is not the note that the root partition has in its place."""
    found = (name for name in BOOT_CONFIGS if _MOVED not in (tree.read(name) or _MOVED))
    return next(found, None)


def last_deployed(tree: Tree, pattern: str) -> "str | None":
    found = re.search(pattern.encode(), tree.read(f"{UNITS}/pcrobot.service") or b"")
    return found[1].decode() if found else None


def install(tree: Tree, files: dict[str, bytes], user: str, link: str, live: bool) -> None:
    """`live` is for the running system. Any other tree finishes its install when it first boots."""
    config_name = boot_config(tree)
    if config_name is None and live and not tree.dry_run:
        sys.exit(NOT_A_PI)
    print(f"The robot is run by {user}, with --link {link}.")
    for old in (tree.root / PREFIX).glob("*.whl"):
        if f"{PREFIX}/{old.name}" not in files:
            tree.remove(f"{PREFIX}/{old.name}")
    for name in files:
        if name.startswith(PREFIX):
            tree.write(name, files[name])
    if live:
        tree.run("sh", f"/{PREFIX}/install.sh", user)
    elif not os.path.lexists(tree.root / PREFIX / "current"):
        tree.link(f"{PREFIX}/current", "venv")  # where 0.2.0 kept its only copy

    # Nothing that the old copy reads is changed until the new one works.
    if ROBOT_FILE not in files and tree.read(ROBOT_FILE) is None:
        tree.write(ROBOT_FILE, b"# Settings that replace the default robot's.\n")
    for name, content in files.items():
        if name.startswith(UNITS):
            content = content.replace(b"@USER@", user.encode()).replace(b"@LINK@", link.encode())
        if not name.startswith(PREFIX):
            tree.write(name, content)
    tree.link("usr/local/bin/pcrobot", f"/{PREFIX}/current/bin/pcrobot")
    config_name = config_name or BOOT_CONFIGS[0]
    config = tree.read(config_name) or b""
    if config and _BEGIN not in config:
        tree.write(f"{config_name}.before-pcrobot", config)
    tree.write(config_name, with_fast_i2c(config))
    at_boot = ["pcrobot.service", "pcrobot-serve.service"]
    for unit in at_boot if live else [*at_boot, "pcrobot-install.service"]:
        tree.link(f"{UNITS}/multi-user.target.wants/{unit}", f"/{UNITS}/{unit}")
    if live:
        tree.run("systemctl", "daemon-reload")
        tree.run("udevadm", "control", "--reload")
        print("Reboot the Pi, with the robot off the pole, to take up what has changed.")
    else:
        print(f"The Pi will build its environment on first boot, with /{PREFIX}/install.sh.")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--root", type=Path, default=Path("/"))
    parser.add_argument("--user")
    parser.add_argument("--link")
    parser.add_argument("--staged", action="store_true")
    parser.add_argument("--dry-run", action="store_true")
    flags = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("PCRobot needs Python 3.11 or later: use Raspberry Pi OS Bookworm or newer.")
    with zipfile.ZipFile(sys.argv[0]) as bundle:
        files = {name: bundle.read(name) for name in bundle.namelist() if name != "__main__.py"}
    caller = FIRST_USER if flags.staged else os.environ.get("SUDO_USER") or getpass.getuser()
    tree = Tree(flags.root, flags.dry_run)
    user = flags.user or last_deployed(tree, r"\nUser=(\S+)") or caller
    link = flags.link or last_deployed(tree, r"--link (\w+)") or "i2c"
    os.umask(0o022)
    try:
        install(tree, files, user, link, not flags.staged)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\nPut that right and deploy again.")


if __name__ == "__main__":
    main()

"""Packs the running copy of PCRobot as a wheel, so that deploying needs no checkout."""

import base64
import hashlib
import io
import zipfile
from importlib.metadata import distribution
from pathlib import Path

PACKAGES = (
    "bringup", "config", "controller", "deploy", "drivers", "firmware", "native",
    "pcrobot", "planning", "platforms", "reports", "runtime", "service", "simulation", "vision",
)  # fmt: skip

_ROOT = Path(__file__).parents[1]
_WHEEL = "Wheel-Version: 1.0\nGenerator: pcrobot\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build_wheel() -> tuple[str, bytes]:
    """Its name and bytes, which are the same each time for the same code."""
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
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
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


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()

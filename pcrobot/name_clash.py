"""Say so when a user's own module hides one of the packages that pcrobot is made of."""

import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ["bringup", "config", "controller", "deploy", "drivers", "firmware", "native"]
PACKAGES += ["planning", "platforms", "reports", "runtime", "service", "simulation", "vision"]


def refuse_hidden_packages() -> None:
    """Raise a plain ImportError if any of these names would import the wrong code."""
    installation = Path(__file__).resolve().parents[1]
    for name in PACKAGES:
        origin = _origin(name)
        if origin is None or Path(origin).resolve() == installation / name / "__init__.py":
            continue
        message = (
            f"{origin} hides pcrobot's own package `{name}`. Rename it, or work in another folder, "
            "or start Python with -P, which leaves the script's folder off the import path. "
            "The `pcrobot` command is not affected by what is in the current folder."
        )
        if sys.argv[:1] == ["-m"]:  # python -m pcrobot, where a traceback would only be noise
            print(message, file=sys.stderr)
            sys.exit(2)
        raise ImportError(message, name=name, path=origin)


def _origin(name: str) -> str | None:
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None)
    spec = find_spec(name)
    return spec.origin if spec else None

"""Plan, simulate and run climbs with a pole-climbing robot. See docs/python-api.md."""

from pcrobot.name_clash import refuse_hidden_packages

refuse_hidden_packages()

import importlib  # noqa: E402
from typing import TYPE_CHECKING  # noqa: E402

from config.errors import HardwareError, InputError  # noqa: E402

if TYPE_CHECKING:
    from config.pole import Pole
    from config.robot import Robot
    from config.scenario import Obstacle, Scenario
    from pcrobot.api import check, climb, envelope, export, mount, plan, setup, start
    from planning.proposals import Grip, Refusal
    from runtime.api.building import make_obstacle, make_pole, make_robot, make_scenario
    from runtime.api.climbing import Belief, Climb, Snapshot, Truth
    from runtime.formats.results import (
        CheckResult,
        ClimbResult,
        EnvelopeResult,
        ExportResult,
        MountResult,
        PlanResult,
        SetupResult,
    )
    from runtime.situation import Planner, Preview, SeenObstacle, Situation

# Every command imports this package, and a Pi starts slowly, so these load when first used.
_HOMES = (
    "config.pole", "config.robot", "config.scenario", "runtime.formats.results",
    "planning.proposals", "runtime.situation", "runtime.api.building", "runtime.api.climbing",
    "pcrobot.api",
)  # fmt: skip

__all__ = [
    "Belief", "CheckResult", "Climb", "ClimbResult", "EnvelopeResult", "ExportResult", "Grip",
    "HardwareError", "InputError", "MountResult", "Obstacle", "PlanResult", "Planner", "Pole",
    "Preview", "Refusal", "Robot", "Scenario", "SeenObstacle", "SetupResult", "Situation",
    "Snapshot", "Truth", "check", "climb", "envelope", "export", "make_obstacle", "make_pole",
    "make_robot", "make_scenario", "mount", "plan", "setup", "start",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name in __all__:
        homes = map(importlib.import_module, _HOMES)
        return next(getattr(home, name) for home in homes if hasattr(home, name))
    raise AttributeError(f"module 'pcrobot' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

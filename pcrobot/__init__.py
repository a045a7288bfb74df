"""Plan, simulate and run climbs with a pole-climbing robot. See docs/python-api.md."""

from config.errors import HardwareError, InputError
from pcrobot.api import climb, plan

__all__ = ["HardwareError", "InputError", "climb", "plan"]

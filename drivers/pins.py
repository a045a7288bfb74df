"""The hold button and the loop-back pin on a Raspberry Pi's header, through libgpiod."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from config.errors import HardwareError
from config.wiring import PiPins

DEVICES = Path("/dev")
EDGES_TIMED = 21
EDGE_TIMEOUT_S = 0.1


class HeaderPins:
    def __init__(self, lines: Any, wired: PiPins) -> None:
        self._lines = lines
        self._wired = wired

    def button(self) -> bool:
        pin = self._wired.button_pin
        return pin is not None and bool(self._lines.get_value(pin).value)

    def battery_mv(self) -> int:
        return 0  # a Pi has no ADC

    def period_ns(self) -> int:
        """The kernel stamps each edge, so this process's own delays do not matter."""
        stamps: list[int] = []
        while len(stamps) < EDGES_TIMED:
            if not self._lines.wait_edge_events(EDGE_TIMEOUT_S):
                return 0
            stamps += [edge.timestamp_ns for edge in self._lines.read_edge_events()]
        return round(statistics.median(later - earlier for earlier, later in pairwise(stamps)))


@contextmanager
def open_pins(wired: PiPins) -> Iterator[HeaderPins | None]:
    """None if neither pin is wired."""
    if wired.button_pin is None and wired.loopback_pin is None:
        yield None
        return
    import gpiod
    from gpiod.line import Bias, Edge

    settings: dict[Any, Any] = {
        wired.button_pin: gpiod.LineSettings(bias=Bias.PULL_UP, active_low=True),
        wired.loopback_pin: gpiod.LineSettings(bias=Bias.PULL_DOWN, edge_detection=Edge.RISING),
    }
    settings.pop(None, None)
    for line in settings.values():
        line.direction = gpiod.line.Direction.INPUT
    try:
        lines = gpiod.request_lines(_header_chip(), settings, consumer="pcrobot")
    except (OSError, ValueError) as error:
        raise HardwareError(
            f"The pins in [wiring.pi] cannot be used: {error}. Check their BCM numbers, and "
            "join the gpio group with `sudo usermod -aG gpio $USER`."
        ) from None
    with lines:
        yield HeaderPins(lines, wired)


def _header_chip() -> str:
    """Its number differs between models and kernels; its label always starts alike."""
    import gpiod

    for path in sorted(DEVICES.glob("gpiochip*")):
        with gpiod.Chip(str(path)) as chip:
            if chip.get_info().label.startswith("pinctrl-"):
                return str(path)
    raise OSError("this computer has no Raspberry Pi header")

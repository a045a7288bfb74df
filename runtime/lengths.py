"""Lengths as users type them, and as results give them."""

import re
from typing import SupportsFloat

from config.errors import InputError
from config.pole import Section

MM_PER_UNIT = {"mm": 1, "cm": 10, "m": 1000}


def in_mm(metres: SupportsFloat, digits: int = 1) -> float:
    return round(float(metres) * 1e3, digits) + 0.0  # never -0.0


def millimetres(text: str, flag: str) -> float:
    """Read 1.5m, 150cm or 1500mm. A bare number could be any of them, so it is refused."""
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(mm|cm|m)\s*", text.lower())
    if not match:
        raise InputError(f"{flag} is {text!r}; write a length with its unit, as in 1.5m or 25mm.")
    return float(match[1]) * MM_PER_UNIT[match[2]]


def section_of(text: str, flag: str) -> Section:
    """Read a diameter such as 25mm, or a section such as 27x17mm."""
    *first, last = re.split("[x×]", text.lower(), maxsplit=1)
    unit = last.strip().lstrip("0123456789. ")
    sides = [side if side.strip().endswith("m") else side + unit for side in first]
    sizes = [millimetres(side, flag) for side in (*sides, last)]
    return Section(sizes[0], sizes[-1], is_round=len(sizes) == 1)

"""Figures for common servos and pole materials, each with its source."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

from config.files import plain_name


class Origin(StrEnum):
    ASSUMED = "assumed"
    PAPER = "paper"
    PUBLISHED = "published"  # by the part's maker or seller
    GIVEN = "given"  # in the user's robot file
    MEASURED = "measured"  # by calibration


@dataclass(frozen=True)
class Figure:
    value: Any
    origin: Origin
    note: str = ""
    source: str = ""  # for a figure that is the paper's or published


@dataclass(frozen=True)
class Preset:
    name: str
    also: tuple[str, ...]  # other names for the same thing
    figures: Mapping[str, Figure]

    @property
    def values(self) -> dict[str, Any]:
        return {key: figure.value for key, figure in self.figures.items()}


def servo_presets() -> tuple[Preset, ...]:
    return _read("servos.toml")


def material_presets() -> tuple[Preset, ...]:
    return _read("materials.toml")


def find_preset(presets: tuple[Preset, ...], name: str) -> Preset | None:
    """By any of its names, in any letter case."""
    wanted = plain_name(name)
    for preset in presets:
        if wanted in map(str.lower, (preset.name, *preset.also)):
            return preset
    return None


@cache
def _read(file_name: str) -> tuple[Preset, ...]:
    text = Path(__file__).with_name(file_name).read_text(encoding="utf-8")
    presets = []
    for name, table in tomllib.loads(text).items():
        also, source = table.pop("also", ()), table.pop("source", "")
        figures = {key: _figure(entry, source) for key, entry in table.items()}
        presets.append(Preset(name, tuple(also), figures))
    return tuple(presets)


def _figure(entry: Mapping[str, Any], source: str) -> Figure:
    value, origin = entry["value"], Origin(entry["origin"])
    return Figure(
        value=tuple(value) if isinstance(value, list) else value,
        origin=origin,
        note=entry.get("note", ""),
        source="" if origin == Origin.ASSUMED else source,
    )

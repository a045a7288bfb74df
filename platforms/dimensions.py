"""Read a companion robot's settings: the bundled example, with a user's file laid over it."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from config.files import Number, S, overlay, read_table, validate

MM = 1e-3

Length = Annotated[Number, Field(ge=1, le=100_000)]
Gap = Annotated[Number, Field(ge=0, le=100_000)]


def example_path(name: str) -> Path:
    return Path(__file__).with_name("examples") / f"{name}.toml"


def load_over_example(model: type[S], name: str, path: Path | str | None) -> S:
    example = example_path(name)
    changes = {} if path is None else read_table(Path(path))
    return validate(model, overlay(read_table(example), changes), path or example)

"""Where results and messages go, and what the exit status means."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import Any

from rich.console import Console

from config.errors import InputError

# Markup is off so that a user's file names and text are printed as they are.
results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
messages = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


class Exit(IntEnum):
    DONE = 0
    FAILED = 1  # a check failed or hardware is missing
    BAD_INPUT = 2
    UNREACHABLE = 3
    HELD = 4
    CRASHED = 5  # the simulated robot fell or hit something


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Turn a failure to write the user's output file into a message."""
    try:
        yield path
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; choose a place you can write to.") from None

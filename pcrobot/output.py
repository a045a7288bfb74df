"""Where results and messages go."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from rich.console import Console, RenderableType

from config.errors import Exit as Exit

# Markup is off so that a user's file names and text are printed as they are.
results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
messages = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def show(as_json: bool, result: Mapping[str, Any], words: str | Iterable[RenderableType]) -> None:
    """Print a command's result, for a program or for a person."""
    if as_json:
        print_json(result)
        return
    for part in [words] if isinstance(words, str) else words:
        results.print(part)

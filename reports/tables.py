"""Lay out rows of results as a table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

Result = dict[str, Any]  # as `--json` prints it
Description = Iterator[RenderableType]  # of a result, for a person


def titled_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Group:
    """The first column is set to the left, and the rest to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, header in enumerate(headers):
        table.add_column(Text(header), justify="right" if column else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    return Group(Text(title, "bold"), table, Text())

"""Draw a figure into the user's file, with no display."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from config.errors import InputError
from config.saving import Kind, check_output, replacing

if TYPE_CHECKING:
    import matplotlib.axes
    from matplotlib.figure import Figure

Axes: TypeAlias = "matplotlib.axes.Axes"  # matplotlib is slow to import
FORMATS = (".png", ".svg", ".pdf", ".jpg")


def check_plot(path: Path, formats: tuple[str, ...] = FORMATS) -> None:
    """Refuse a figure that could not be saved, before the work that it would show."""
    if path.suffix.lower() not in formats:
        raise InputError(f"{path}: cannot draw this kind of file; use {', '.join(formats)}.")
    check_output(path, Kind.PICTURE)


@contextmanager
def drawing(path: Path, size: tuple[float, float]) -> Iterator["Figure"]:
    """A figure of `size` inches, saved to `path` when the block ends."""
    check_plot(path)
    import matplotlib
    from matplotlib.figure import Figure

    # Mathtext is off so that a name with dollar signs is drawn as it was typed.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9, "axes.titley": 1.0}):
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        with replacing(path) as draft:
            figure.savefig(draft)


def panels(figure: "Figure", rows: int, columns: int) -> Any:
    """A 2-D array of axes with fixed margins, which spares measuring every label."""
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    margins = {"left": 0.8 / width, "right": 1 - 0.3 / width, "wspace": 0.25}
    margins |= {"bottom": 0.55 / height, "top": 1 - 0.35 / height, "hspace": 0.35}
    return figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins)

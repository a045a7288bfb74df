"""Call the planner's kernels by name, and count their work."""

import importlib
from collections.abc import Callable
from functools import cache

import numpy as np

from native import work
from native.kernel import Layout
from native.library import bind, is_stored
from planning.kernels.layout import ENTRIES


def call(name: str, *arrays: np.ndarray) -> None:
    """Run an entry point of `layout.ENTRIES` on contiguous arrays, which it may write to."""
    work.count_call(name, arrays[-1].size)
    bound(name, *arrays)()


def bound(name: str, *arrays: np.ndarray) -> Callable[[], None]:
    """An entry point with its arguments checked and fixed."""
    function, layouts = _entry(name)
    views = []
    for array, (dtype, dimensions) in zip(arrays, layouts, strict=True):
        if array.dtype != dtype or not array.flags.c_contiguous:
            raise TypeError(f"{name} was given an array of the wrong type or layout")
        views.append(array.reshape((-1,) * dimensions))
    return bind(function, *views)


def is_built() -> bool:
    """Whether the one-off compilation has been done."""
    return all(is_stored(*_entry(name)) for name in ENTRIES)


@cache
def _entry(name: str) -> tuple[Callable[..., None], tuple[Layout, ...]]:
    module, arguments = ENTRIES[name]
    function = getattr(importlib.import_module(f"planning.kernels.{module}"), name)
    return function, tuple((a[0], 1) if isinstance(a, list) else (a, 0) for a in arguments)

"""The values that logs and checkpoints hold, as they are stored.

A field's name is its stored key, so one that is renamed must be given its old key here. A key that
a file lacks leaves the field at its default, and one that no field has is not read.
"""

from collections.abc import Collection
from dataclasses import fields
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from controller.checkpoint import Checkpoint
from planning.problem import Problem

T = TypeVar("T")
_adapter: Any = cache(TypeAdapter)


def plain(value: Any) -> Any:
    """Settings and NumPy scalars as JSON's values, with every float exact."""
    return to_jsonable_python(
        value, by_alias=True, inf_nan_mode="strings", fallback=lambda scalar: scalar.tolist()
    )


class Schema(Generic[T]):
    """A keyword gives a field another stored key, or a schema of its own."""

    def __init__(self, kind: Any, unstored: Collection[str] = (), **own: "str | Schema[Any]"):
        self.kind: type[T] = kind
        names = [field.name for field in fields(kind) if field.name not in unstored]
        renamed = {name: key for name, key in own.items() if isinstance(key, str)}
        self.keys = {renamed.get(name, name): name for name in names}
        self._inner = {name: each for name, each in own.items() if isinstance(each, Schema)}

    def store(self, value: T) -> dict[str, Any]:
        values = {name: getattr(value, name) for name in self.keys.values()}
        values |= {name: inner.store(values[name]) for name, inner in self._inner.items()}
        return dict(zip(self.keys, plain(list(values.values())), strict=True))

    def read(self, stored: Any) -> T:
        """Raises ValueError, LookupError or TypeError if it is not such a record."""
        values = {name: stored[key] for key, name in self.keys.items() if key in stored}
        values |= {name: inner.read(values[name]) for name, inner in self._inner.items()}
        return _adapter(self.kind).validate_python(values)


# The planner fills these in for itself, as it goes.
WORKING_VALUES = (
    *("ceiling", "last", "bad_seats"),
    *("load_limit", "handover_s", "own_room", "pole_room"),
)
PROBLEM = Schema[Problem](Problem, unstored=WORKING_VALUES)
CHECKPOINT = Schema[Checkpoint](Checkpoint)

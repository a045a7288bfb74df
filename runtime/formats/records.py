"""The stored keys of the values that logs and checkpoints hold.

Each keyword below is a stored key, and never changes. Its value is today's name for the field, so
renaming a field changes only that side. A key that a file lacks leaves the field at its default,
and one that is not listed is not read: earlier releases also stored their planner's working values.
"""

from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from controller.checkpoint import Checkpoint
from planning.model import Experience
from planning.odometry import Odometry
from planning.problem import Obstacle, Problem, Stance

T = TypeVar("T")


def plain(value: Any) -> Any:
    """Settings and NumPy scalars as JSON's values, with every float exact."""
    return to_jsonable_python(
        value, by_alias=True, inf_nan_mode="strings", fallback=lambda scalar: scalar.tolist()
    )


class Schema(Generic[T]):
    """A field that holds other records is given as its name and their schema."""

    def __init__(self, kind: type[T], /, **keys: "str | tuple[str, Schema[Any]]") -> None:
        self.kind = kind
        self.keys = {
            key: (field, None) if isinstance(field, str) else field for key, field in keys.items()
        }

    def store(self, value: Any) -> Any:
        """One record, a sequence of them, or None."""
        if value is None:
            return None
        if isinstance(value, tuple | list):
            return [self.store(item) for item in value]
        return {
            key: (inner.store if inner else plain)(getattr(value, name))
            for key, (name, inner) in self.keys.items()
        }

    def read(self, stored: Any) -> T:
        """Raises ValueError, LookupError or TypeError if it is not such a record."""
        return TypeAdapter(self.kind).validate_python(self._renamed(stored))

    def _renamed(self, stored: Any) -> Any:
        if isinstance(stored, list):
            return [self._renamed(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        return {
            name: inner._renamed(stored[key]) if inner else stored[key]
            for key, (name, inner) in self.keys.items()
            if key in stored
        }


STANCE = Schema(Stance, g1="g1", g2="g2")
OBSTACLE = Schema(
    Obstacle,
    outline="outline",
    speed="speed",
    margin="margin",
    collar="collar",
    core="core",
    slender="slender",
)
PROBLEM = Schema(
    Problem,
    robot="robot",
    start=("start", STANCE),
    goal="goal",
    grip_margin="grip_margin",
    obstacles=("obstacles", OBSTACLE),
    lowest="lowest",
    highest="highest",
    pole_depth="pole_depth",
    upward="upward",
    within="within",
    lean="lean",
    floor="floor",
    strategy="strategy",
)
EXPERIENCE = Schema(
    Experience,
    strength="strength",
    grips="grips",
    bad_seats="bad_seats",
    gave_at="gave_at",
    lean="lean",
    sideways="sideways",
    horns="horns",
)
ODOMETRY = Schema(
    Odometry,
    place="place",
    time_s="time_s",
    covariance="covariance",
    rates="rates",
    own_map="own_map",
    felt="felt",
    lost="lost",
)
CHECKPOINT = Schema(
    Checkpoint,
    time_s="time_s",
    stance=("stance", STANCE),
    holder="holder",
    target="target",
    obstacles=("obstacles", OBSTACLE),
    homeward="homeward",
    grips="grips",
    used_s="used_s",
    heat="heat",
    experience=("experience", EXPERIENCE),
    trims="trims",
    odometry=("odometry", ODOMETRY),
    lean="lean",
)

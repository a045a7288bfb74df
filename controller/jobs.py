"""Slow work, such as planning and vision, kept off the loop's path."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Job(Protocol[T_co]):
    def done(self) -> bool: ...

    def result(self) -> T_co:
        """It waits unless the job is `done`. Raises what the function raised."""


class Jobs(Protocol):
    def submit(self, function: Callable[..., T], *arguments: Any) -> Job[T]:
        """Start a pure, module-level function. A simulation charges for its `native.work`."""

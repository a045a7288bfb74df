"""A count of the work done, by which a simulation charges for plans and pictures.

Work is counted and never timed, so that a seed repeats. Its unit is a second of one core of the
test machine, as `benchmarks/work.py` measures it.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache, partial, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# The work of a call with the Python around it, and of each item that it is given.
WORK_S = {
    "survey": (45e-6, 0.5e-6),
    "linearise": (170e-6, 0.0),
    "descend": (170e-6, 0.0),
    "expand": (1.5e-3, 0.0),
    "joint_torques": (400e-6, 2.5e-6),  # besides its survey, and what its callers do with them
    "job": (2e-3, 0.0),  # sending it to another process, and its result back
}


@dataclass(eq=False)
class Bill:
    seconds: float = 0.0
    shared: list["Bill"] = field(default_factory=list)  # of the remembered results that were used

    def total_s(self, paid: set["Bill"]) -> float:
        """A computer works each remembered result out once, so its bill is `paid` once."""
        total_s = self.seconds
        for bill in self.shared:
            if bill not in paid:
                paid.add(bill)
                total_s += bill.total_s(paid)
        return total_s


_open: ContextVar[Bill | None] = ContextVar("bill", default=None)


def count(seconds: float) -> None:
    if bill := _open.get():
        bill.seconds += seconds


def count_call(name: str, items: int = 0) -> None:
    call_s, item_s = WORK_S[name]
    count(call_s + item_s * items)


def billed(function: Callable[..., T], *arguments: Any, **keywords: Any) -> tuple[T, Bill]:
    token = _open.set(bill := Bill())
    try:
        return function(*arguments, **keywords), bill
    finally:
        _open.reset(token)


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """A cache whose results cost the same, whatever else this process has done before."""
    cached: Any = lru_cache(maxsize=256)(partial(billed, function))

    @wraps(function)
    def recall(*arguments: P.args, **keywords: P.kwargs) -> T:
        result, its_bill = cached(*arguments, **keywords)
        if bill := _open.get():
            bill.shared.append(its_bill)
        return result

    vars(recall)["cache_clear"] = cached.cache_clear
    return recall

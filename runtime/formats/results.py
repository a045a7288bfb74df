"""Results: the dictionaries that `--json` prints, whose keys are also typed attributes."""

from pathlib import Path
from typing import TYPE_CHECKING, Any


class Record(dict[str, Any]):
    """A dictionary. An attribute that its class declares, but whose key is absent, is None."""

    def __init__(self, keys: Any = (), /) -> None:
        super().__init__({key: _recorded(value) for key, value in dict(keys).items()})

    if not TYPE_CHECKING:  # so that a type checker knows only the declared attributes

        def __getattr__(self, name: str) -> Any:
            if name in self or name in type(self).__annotations__:
                return self.get(name)
            raise AttributeError(f"There is no {name!r}; this result has {', '.join(self)}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def _recorded(value: Any) -> Any:
    if type(value) is dict:
        return Record(value)
    if isinstance(value, list) and value and type(value[0]) is dict:
        return list(map(Record, value))
    return value


class PlannedPhase(Record):
    name: str
    start_s: float
    duration_s: float


class PlannedMove(Record):
    gripper: str
    kind: str
    from_mm: float
    to_mm: float
    clearance_mm: float
    phases: list[PlannedPhase]


class PlanResult(Record):
    feasible: bool
    reason: str | None  # why there is no plan
    obstacle: int | None  # the one to blame, counted from 1
    duration_s: float
    flight_s: float | None  # what the controller would take
    speed_mm_s: float | None
    moves: list[PlannedMove]
    crossings: list[dict[str, Any]]
    trajectory: list[list[float]]  # rows of t_s, j0 to j3 in degrees, and both jaws


class CheckedMargin(Record):
    name: str
    have: float
    need: float
    unit: str
    fix: str
    verdict: str
    assumed: bool


class CheckResult(Record):
    verdict: str  # yes, marginal or no
    duration_s: float
    one_way_s: float
    round_trip_s: float
    margins: list[CheckedMargin]  # tightest first
    assumed: list[str]
    notes: list[str]


class FinalTruth(Record):
    g1_mm: float
    g2_mm: float
    collisions: int
    slip_mm: float
    highest_mm: float
    crept_deg: float
    grip_margin: float | None
    unproved_releases: int
    touches: int


class ClimbResult(Record):
    """What `pcrobot climb --json` prints. `log` and `reached` are attributes, and not keys."""

    outcome: str  # reached, blocked, held, fell or collided
    reason: str
    code: str
    duration_s: float
    grips: int
    highest_mm: float
    doubt_mm: float
    obstacles: list[dict[str, Any]]
    truth: FinalTruth | None  # None on a real robot
    log: Path | None

    @property
    def reached(self) -> bool:
        return self.outcome == "reached"


class ExportResult(Record):
    files: dict[str, str]
    rows: int | None
    has_truth: bool | None
    speed: float | None
    complete: bool | None


class SetupResult(Record):
    ok: bool
    findings: list[dict[str, Any]]
    duration_s: float
    dynamics: dict[str, dict[str, Any]]  # by joint
    mass_kg: float | None
    jaws: dict[str, dict[str, Any]]
    camera: dict[str, Any] | None
    steps: dict[str, str]  # measured, kept, skipped or failed
    notes: list[str]
    saved_to: str


class MountResult(Record):
    mode: str
    g1_mm: float
    g2_mm: float
    battery_s: float
    jaw_heat: list[float]


class EnvelopeResult(Record):
    width_mm: list[int]
    height_mm: dict[str, list[int]]  # by posture, the tallest box at each width
    paper: dict[str, int]
    plot: str | None

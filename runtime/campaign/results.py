"""What came of one run, and whether that is a failure."""

from dataclasses import dataclass

from runtime.check.assessment import REFUSED
from simulation.faults import parse_faults

CRASHES = ("fell", "collided")
JAMS = ("servo-stall", "grip-miss")


@dataclass(frozen=True)
class Run:
    number: int
    camera: bool
    link: str
    fault: str | None  # with a space between two
    outcome: str  # a climb's; "refused" if nothing moved; or "error" if the program itself failed
    reason: str
    duration_s: float = 0.0
    computing_s: float = 0.0  # of one core, for the climb alone
    down: str | None = None  # how `down` ended, if the climb stopped short
    down_reason: str | None = None
    code: str = ""
    pace: str = "fast"
    material: str = "wood"
    and_back: bool = False
    patched: bool = False
    build: int | None = None  # its number, if it was set up
    struck_in: tuple[str, ...] = ()  # the mode that each fault found the controller in
    left_up: bool = False  # by the physics, although it was to come down
    on_one_gripper: bool = False  # when the last command ended
    grip_margin: float | None = None
    unproved_releases: int = 0
    commands: tuple[str, ...] = ()  # that repeat a failure
    shrunk_commands: tuple[str, ...] = ()  # the same for the simplest run that fails so

    @property
    def fault_kinds(self) -> list[str]:
        return [fault.kind for fault in parse_faults((self.fault or "").split())]

    @property
    def crashed(self) -> bool:
        return self.outcome in CRASHES or self.down in CRASHES

    @property
    def fell(self) -> bool:
        return "fell" in (self.outcome, self.down)

    @property
    def excuse(self) -> str | None:
        """No software holds a robot up without its servos. Nothing excuses a collision."""
        return "the servos lost power" if self.fell and "servo-power" in self.fault_kinds else None

    @property
    def was_to_come_down(self) -> bool:
        set_off = self.outcome not in ("refused", "error")
        return set_off and (self.and_back or self.outcome != "reached")

    @property
    def jammed(self) -> bool:
        return any(kind in JAMS for kind in self.fault_kinds[: len(self.struck_in)])

    @property
    def refused_by_check(self) -> bool:
        return self.code == REFUSED

    @property
    def stranded(self) -> bool:
        """Left up the pole although its six servos still work."""
        return self.left_up and not self.jammed

    @property
    def failure(self) -> str | None:
        """The gravest thing that went wrong. A fault or a patch is a reason to turn back."""
        if self.outcome == "error":
            return "error"
        if self.crashed:
            return None if self.excuse else "fell" if self.fell else "collided"
        if self.stranded:
            return "stranded"
        if self.unproved_releases:
            return "unproved release"
        if self.outcome == "reached" or self.fault or self.patched or self.refused_by_check:
            return None
        return "stopped short"

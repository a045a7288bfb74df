"""Keeps the robot's record fresh during a flight. It touches no disk itself."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from config.tuning.control import Arming
from controller.climber import Climber
from runtime.account import hindrance
from runtime.backends.backend import Backend
from runtime.formats.checkpoint import STORED_CHECKPOINT, StoredCheckpoint, boot_id
from runtime.formats.records import CHECKPOINT
from runtime.formats.topics import Message, Tick
from runtime.result import ClimbResult
from runtime.sinks import Batch, Sink

REFRESH_S = 0.5  # and whenever a grip changes
DOWN_WITHIN_M = 0.005


@dataclass
class Bookkeeper:
    backend: Backend
    climber: Climber
    header: Message
    sink: Sink
    log: Path | None
    record: StoredCheckpoint | None  # the last flight's, until this one has passed its checks

    def __post_init__(self) -> None:
        self._log = str(self.log.absolute()) if self.log else None
        self._stuck = hindrance(self.record) if self.record else None
        self._first_grips = self.climber.mission.grips
        self._both_closed = True
        self._grips: tuple[object, ...] = ()
        self._due_s = 0.0

    def note(self, tick: Tick) -> None:
        climber, now = self.climber, self.climber.estimator
        if not climber.armed:
            return
        self._both_closed = min(tick.report.jaws) >= Arming.JAW_CLOSED
        jaws = climber.gripping, self._both_closed, now.untested
        grips = now.stance, now.holder, climber.mission.target, *jaws
        if grips != self._grips or tick.clock_s >= self._due_s:
            self._grips, self._due_s = grips, tick.clock_s + REFRESH_S
            self._write(self._present(tick.clock_s))

    def note_end(self, result: ClimbResult, clock_s: float) -> None:
        if not self.climber.armed:
            return
        record = self._present(clock_s)
        record = replace(record, outcome=result.outcome, reason=result.reason, code=result.code)
        if record.outcome == "held" and not self.climber.gripping:  # it may have failed to grip
            record = replace(record, open_gripper=1 - self.climber.estimator.holder)
        self._write(record)
        self._write(record)  # both files, so that either alone tells how it ended

    def _write(self, record: StoredCheckpoint) -> None:
        self.sink.write(Batch([], STORED_CHECKPOINT.store(record)))
        self.record = replace(record, header=self.header | record.header)

    def _present(self, clock_s: float) -> StoredCheckpoint:
        """With only those keys of the header that change in a flight."""
        climber, mission = self.climber, self.climber.mission
        checkpoint = climber.checkpoint()
        assert checkpoint
        header: dict[str, Any] = {"checkpoint": CHECKPOINT.store(checkpoint)}
        if sight := mission.navigator.scout:
            header["memory"] = [sight.map.stored()]
        at_home = checkpoint.stance.upper < climber.orders.home + DOWN_WITHIN_M
        landed = checkpoint.target is not None and self._both_closed
        return StoredCheckpoint(
            header=header,
            clock_s=clock_s,
            unix_s=self.backend.time_of_day(),
            boot=boot_id(),
            elapsed_s=climber.elapsed_s,
            phase="paused" if climber.consent.paused else mission.phase,
            hold_s=climber.budget.hold_s(mission.way_down_s),
            is_down=at_home and climber.gripping and checkpoint.untested is None,
            log=self._log,
            open_gripper=None if climber.gripping or landed else 1 - checkpoint.holder,
            stuck=self._stuck if checkpoint.grips == self._first_grips else None,
        )

"""Turns each tick into log entries, and keeps the checkpoint fresh. It touches no disk itself."""

from dataclasses import replace
from pathlib import Path

from controller.checkpoint import Checkpoint
from controller.links.messages import TICK_S
from planning.problem import Obstacle
from runtime.assembly import Assembly
from runtime.backends.backend import Backend
from runtime.formats.checkpoint import STORED_CHECKPOINT, StoredCheckpoint, boot_id
from runtime.formats.header import store_memory
from runtime.formats.records import CHECKPOINT
from runtime.formats.topics import (
    END,
    Message,
    Tick,
    event_message,
    obstacle_message,
    tick_message,
)
from runtime.log.inputs import InputRecorder
from runtime.result import ClimbResult
from runtime.sinks import Batch, Sink

CHECKPOINT_TICKS = 25  # and whenever a grip changes
DOWN_WITHIN_M = 0.005


class Recorder:
    """With no `log`, it keeps only the checkpoint."""

    def __init__(
        self,
        backend: Backend,
        assembly: Assembly,
        inputs: InputRecorder,
        sink: Sink,
        log: Path | None,
    ) -> None:
        self._backend = backend
        self._assembly = assembly
        self._climber = assembly.climber
        self._inputs = inputs
        self._sink = sink
        self._log = str(log.absolute()) if log else None
        self._number = 0
        self._worst_work_s = 0.0
        self._start_s = self._clock_s = 0.0
        self._grips: tuple[object, ...] | None = None
        self._map: tuple[Obstacle, ...] | None = None
        self._unwritten: list[str] | None = None

    def record(self, tick: Tick) -> None:
        if self._number == 0:
            self._start_s = tick.clock_s
        self._clock_s = tick.clock_s
        if tick.status and tick.status.work_s:
            self._worst_work_s = max(self._worst_work_s, tick.status.work_s)
        busy_s = tick.busy_s - self._inputs.standstill_s
        inputs, messages = self._inputs.take()
        if self._log:
            messages.append(("/tick", tick_message(self._number, tick, busy_s) | inputs))
            if pose := self._backend.true_pose():
                messages.append(("/truth", pose))
            messages += [("/events", event_message(event)) for event in tick.report.events]
        now = self._climber.checkpoint()
        grips = (now.stance, now.holder, now.target, self._climber.gripping) if now else None
        stored = None
        if grips != self._grips or self._number % CHECKPOINT_TICKS == 0:
            self._grips = grips
            messages += self._beliefs()
            stored = self._stored(now)
        self._number += 1
        self._write(messages, stored)

    def record_end(self, result: ClimbResult) -> None:
        stored = self._stored(result.checkpoint)
        if stored:
            stored = replace(stored, outcome=result.outcome, reason=result.reason, code=result.code)
        end = {key: getattr(result, key) for key in END}
        if self._worst_work_s:
            end["worst_board_tick_ms"] = round(self._worst_work_s * 1e3, 1)
        self._write([*self._beliefs(), ("/end", end)], stored)
        self._write([], stored)  # both files, so that either alone tells how it ended

    def close(self, killed: bool = False) -> list[str]:
        """Returns what could not be written."""
        if self._unwritten is None:
            self._unwritten = self._sink.close(killed)
        return self._unwritten

    def _write(self, messages: list[tuple[str, Message]], stored: StoredCheckpoint | None) -> None:
        time_s = self._clock_s - self._start_s + TICK_S
        entries = [(topic, time_s, message) for topic, message in messages] if self._log else []
        self._sink.write(Batch(entries, STORED_CHECKPOINT.store(stored)))

    @property
    def _hold_s(self) -> float:
        return self._climber.budget.hold_s(self._climber.mission.way_down_s)

    def _beliefs(self) -> list[tuple[str, Message]]:
        budget, obstacles = self._climber.budget, self._assembly.navigator.obstacles
        left = {"battery_s": budget.battery_s, "jaw_heat": budget.heat[:], "hold_s": self._hold_s}
        messages: list[tuple[str, Message]] = [("/budget", left)]
        if obstacles != self._map:
            self._map = obstacles
            messages.append(("/map", {"obstacles": list(map(obstacle_message, obstacles))}))
        return messages

    def _stored(self, checkpoint: Checkpoint | None) -> StoredCheckpoint | None:
        """None until the checks have passed: the last flight's record is still the true one."""
        climber, sight = self._climber, self._assembly.sight
        if checkpoint is None or not climber.armed:
            return None
        at_home = checkpoint.stance.upper < climber.orders.home + DOWN_WITHIN_M
        header = {"checkpoint": CHECKPOINT.store(checkpoint)}
        if sight:
            header["memory"] = store_memory(sight.memory)
        return StoredCheckpoint(
            header=header,
            clock_s=self._clock_s,
            unix_s=self._backend.time_of_day(),
            boot=boot_id(),
            elapsed_s=climber.elapsed_s,
            phase="paused" if climber.consent.paused else climber.mission.phase,
            hold_s=self._hold_s,
            is_down=at_home and climber.gripping,
            log=self._log,
        )

"""Turns each tick into log entries. It touches no disk itself."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from controller.climber import Climber
from controller.links.messages import TICK_S
from planning.problem import Obstacle
from runtime.backends.backend import Backend
from runtime.formats import topics
from runtime.formats.topics import END, Draft, Tick, tick_message
from runtime.log.inputs import InputRecorder
from runtime.result import ClimbResult
from runtime.sinks import Batch, Sink

BELIEF_TICKS = 25


@dataclass
class Recorder:
    backend: Backend
    climber: Climber
    inputs: InputRecorder
    sink: Sink
    log: Path | None  # with none, it only clears each tick's inputs

    def __post_init__(self) -> None:
        self._number = 0
        self._start_s = self._clock_s = self._worst_work_s = 0.0
        self._map: tuple[Obstacle, ...] | None = None
        self._unwritten: list[str] | None = None

    def record(self, tick: Tick) -> None:
        if self._number == 0:
            self._start_s = tick.clock_s
        self._clock_s = tick.clock_s
        if tick.status and tick.status.work_s:
            self._worst_work_s = max(self._worst_work_s, tick.status.work_s)
        busy_s = tick.busy_s - self.inputs.standstill_s
        inputs, messages = self.inputs.take()
        if self.log:
            messages.append(("/tick", partial(tick_message, self._number, tick, busy_s, inputs)))
            if pose := self.backend.true_pose():
                messages.append(("/truth", pose))
            for text in tick.report.events:
                messages.append(("/events", topics.EVENT | {"message": text}))
            if self._number % BELIEF_TICKS == 0:
                messages += self._beliefs()
            self._write(messages)
        self._number += 1

    def record_end(self, result: ClimbResult) -> None:
        end = {key: getattr(result, key) for key in END}
        if self._worst_work_s:
            end["worst_board_tick_ms"] = round(self._worst_work_s * 1e3, 1)
        self._write([*self._beliefs(), ("/end", end)])

    def close(self, killed: bool = False) -> list[str]:
        """Returns what could not be written."""
        if self._unwritten is None:
            self._unwritten = self.sink.close(killed)
        return self._unwritten

    def _write(self, messages: list[tuple[str, Draft]]) -> None:
        time_s = self._clock_s - self._start_s + TICK_S
        self.sink.write(Batch([(topic, time_s, message) for topic, message in messages]))

    def _beliefs(self) -> list[tuple[str, Draft]]:
        budget, mission = self.climber.budget, self.climber.mission
        obstacles, hold_s = mission.navigator.obstacles, budget.hold_s(mission.way_down_s)
        left = {"battery_s": budget.battery_s, "jaw_heat": budget.heat[:], "hold_s": hold_s}
        messages: list[tuple[str, Draft]] = [("/budget", left)]
        if obstacles != self._map:
            self._map = obstacles
            messages.append(("/map", {"obstacles": list(map(topics.obstacle_message, obstacles))}))
        return messages

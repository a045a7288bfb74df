"""Turns each tick into log entries, and keeps the bookmark fresh. It touches no disk itself."""

import time
from collections.abc import Callable
from pathlib import Path

from controller.checkpoint import Checkpoint
from controller.climber import Climber
from controller.flight import Tick
from controller.links.messages import TICK_S
from controller.log.tape import Tape
from controller.log.topics import Entry, Message, event_message, obstacle_message, tick_message
from pcrobot.climb_result import ClimbResult
from pcrobot.records.scribe import DistantScribe, Pages, Scribe
from pcrobot.rig import Rig
from planning.problem import Obstacle

BOOKMARK_TICKS = 25  # and whenever a grip changes
DOWN_WITHIN_M = 0.005


class Recorder:
    """`memory` gives what the camera has shown. `keep_world` is called before each bookmark."""

    def __init__(
        self,
        rig: Rig,
        climber: Climber,
        tape: Tape,
        scribe: Scribe | DistantScribe,
        log: Path,
        memory: Callable[[], object],
        keep_world: Callable[[], None],
    ) -> None:
        self._rig, self._climber, self._tape, self._scribe = rig, climber, tape, scribe
        self._log, self._memory, self._keep_world = str(log.absolute()), memory, keep_world
        self._navigator = climber.mission.navigator  # the way home has only a padded map
        self._number, self._time_s = 0, 0.0
        self._start_s: float | None = None
        self._clock_s = 0.0
        self._grips: tuple[object, ...] | None = None
        self._map: tuple[Obstacle, ...] | None = None

    def watch(self, tick: Tick) -> None:
        self._start_s = tick.clock_s if self._start_s is None else self._start_s
        self._clock_s, self._time_s = tick.clock_s, tick.clock_s - self._start_s + TICK_S
        standstill_s = self._tape.standstill_s if self._rig.simulation else 0.0
        inputs, messages = self._tape.take()
        messages.append(
            ("/tick", tick_message(self._number, tick, tick.busy_s - standstill_s) | inputs)
        )
        messages += [("/events", event_message(event)) for event in tick.report.events]
        now = self._climber.checkpoint()
        grips = (now.stance, now.holder, now.target, self._climber.gripping) if now else None
        bookmark = None
        if grips != self._grips or self._number % BOOKMARK_TICKS == 0:
            messages += self._beliefs()
            self._grips, bookmark = grips, self._bookmark(now)
        self._number += 1
        self._scribe.write(Pages(self._stamped(messages), bookmark))

    def close(self, result: ClimbResult | None) -> list[str]:
        """Returns what could not be written."""
        simulation = self._rig.simulation
        if result is None or (simulation and simulation.faults.active("host-crash")):
            return self._scribe.close(killed=result is not None)
        end = {key: getattr(result, key) for key in ("outcome", "reason", "duration_s", "grips")}
        bookmark = self._bookmark(result.checkpoint)
        ending = {"outcome": result.outcome, "reason": result.reason}
        entries = self._stamped([*self._beliefs(), ("/end", end)])
        self._scribe.write(Pages(entries, bookmark and bookmark | ending))
        return self._scribe.close()

    def _stamped(self, messages: list[tuple[str, Message]]) -> list[Entry]:
        return [(topic, self._time_s, message) for topic, message in messages]

    @property
    def _hold_s(self) -> float:
        return self._climber.budget.hold_s(self._climber.mission.way_down_s)

    def _beliefs(self) -> list[tuple[str, Message]]:
        budget, obstacles = self._climber.budget, self._navigator.obstacles
        left = {"battery_s": budget.battery_s, "jaw_heat": budget.heat[:], "hold_s": self._hold_s}
        messages: list[tuple[str, Message]] = [("/budget", left)]
        if obstacles != self._map:
            self._map = obstacles
            messages.append(("/map", {"obstacles": list(map(obstacle_message, obstacles))}))
        return messages

    def _bookmark(self, checkpoint: Checkpoint | None) -> Message | None:
        """None until the checks have passed: the last flight's bookmark is still the true one."""
        climber = self._climber
        if checkpoint is None or not climber.armed:
            return None
        self._keep_world()
        at_home = checkpoint.stance.upper < climber.orders.home + DOWN_WITHIN_M
        memory = None if checkpoint.homeward else self._memory()
        return {
            "briefing": {"checkpoint": checkpoint, "memory": memory},
            "clock_s": self._clock_s,
            "unix_s": time.time(),
            "elapsed_s": climber.elapsed_s,
            "phase": climber.mission.phase,
            "hold_s": self._hold_s,
            "is_down": at_home and climber.gripping,
            "log": self._log,
            "outcome": None,
            "reason": None,
        }

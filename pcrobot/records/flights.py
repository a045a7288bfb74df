"""Recorded flights: a climb from the start, or one that takes up the last."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from config.errors import HardwareError, InputError
from controller.flight import StopRequest
from controller.log.briefing import Briefing, plain
from controller.log.tape import Tape
from controller.navigator import Look
from controller.sight.navigator import SightedNavigator
from pcrobot.climb_result import ClimbResult
from pcrobot.climbing import Attachment, Setup, conduct, navigating, opened, orders_for
from pcrobot.records import bookmark, keeper, logs
from pcrobot.records.lock import Lock, simulations_folder
from pcrobot.records.recorder import Recorder
from pcrobot.records.replay import briefed_climber
from pcrobot.records.resuming import Earlier
from pcrobot.records.scribe import DistantScribe, Scribe
from pcrobot.rig import Rig
from pcrobot.signals import holding_on_signals
from pcrobot.stepping import Answer, ask_user
from planning.motion import Move
from planning.problem import Stance

SAME_PLACE_MM = 15


@dataclass(frozen=True)
class Flight:
    setup: Setup
    log: Path | None = None  # by default a new file in the user's state folder
    stepping: bool = False
    earlier: Earlier | None = None
    homeward: bool = False  # with `earlier`: come down, and do not carry on
    when_needed: bool = False  # a simulated robot first holds on for as long as it may
    stop: StopRequest = field(default_factory=StopRequest)


def run_flight(flight: Flight, attachments: Sequence[Attachment] = ()) -> ClimbResult:
    """As `run_climb`, with a log and a bookmark. A real robot is also given a keeper."""
    setup, earlier, stop = flight.setup, flight.earlier, flight.stop
    if flight.log:
        logs.check_log(flight.log)
    with ExitStack() as stack:
        stack.enter_context(holding_on_signals(stop))
        rig, jobs = stack.enter_context(opened(setup))
        tape, checkpoint = Tape(jobs), None
        folder = stack.enter_context(_listed(rig))
        if earlier:
            orders = earlier.orders_for(setup, rig, flight.homeward)
            if flight.when_needed and rig.simulation:
                earlier.hold_on(rig, stop)
        else:
            orders = orders_for(setup, rig)
            _check_start(folder, orders.problem.start)
        navigator = stack.enter_context(navigating(setup, rig, orders, tape, tape))
        epoch_s = rig.clock.now()
        if earlier:
            epoch_s, checkpoint = earlier.take_up(rig, flight.homeward)
        briefing = Briefing(
            version("pcrobot"),
            time.time(),
            setup.sim,
            setup.link,
            setup.port,
            setup.seed,
            setup.faults,
            setup.scenario,
            rig.calibration,
            orders.problem,
            orders.pace,
            orders.and_back,
            epoch_s,
            tape.lens,
            flight.stepping,
            checkpoint,
            earlier.briefing.memory if earlier and tape.lens else None,
        )

        def ask(step: Move | Look) -> Answer:
            answer = ask_user(step, wait=setup.sim)
            return lambda: tape.answered(answer())

        climber = briefed_climber(briefing, navigator, tape, ask)
        log = flight.log or logs.default_log(setup.sim)
        if earlier and flight.log:
            logs.set_aside(log)
        if rig.simulation:
            faults = rig.simulation.faults
            scribe: Scribe | DistantScribe
            scribe = Scribe(log, plain(briefing), folder, lambda: faults.active("disk-full"))
        else:
            if not flight.when_needed:
                keeper.appoint(folder)
            scribe = DistantScribe(log, plain(briefing), folder)

        def memory() -> object:
            return navigator.memory if isinstance(navigator, SightedNavigator) else None

        recorder = Recorder(rig, climber, tape, scribe, log, memory, lambda: _keep(setup, rig))
        result = None
        try:
            recording = nullcontext(recorder.watch)
            result = conduct(rig, climber, [lambda *_: recording, *attachments], stop)
        finally:
            unwritten = recorder.close(result)
        return replace(result, log=log, unwritten=tuple(unwritten))


def _check_start(folder: Path, start: Stance) -> None:
    """A robot that took itself for lower than it is would climb into what it has not seen."""
    last = bookmark.load(folder)
    if last is None or last.is_down:
        return
    g1, g2 = last.grips_mm
    if max(abs(g1 - start.g1 * 1e3), abs(g2 - start.g2 * 1e3)) > SAME_PLACE_MM:
        raise HardwareError(
            f"Nothing has moved. The last climb left g1 at {g1:.0f} mm and g2 at {g2:.0f} mm, "
            "which is not where this one starts. Use pcrobot climb --resume or pcrobot down; if "
            "you have taken the robot off since, run pcrobot mount."
        )


def _keep(setup: Setup, rig: Rig) -> None:
    """A real robot outlives a killed process, so a simulated one is saved as it goes."""
    if setup.world and rig.simulation:
        from simulation.world_file import save_world

        with suppress(InputError):
            save_world(setup.world, rig.simulation)


@contextmanager
def _listed(rig: Rig) -> Iterator[Path]:
    """The robot's folder, which `status` and `stop` can find while the block lasts."""
    with ExitStack() as stack:
        folder = rig.folder
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pcrobot-")))
            stack.enter_context(Lock.on_robot(folder).held())
        if rig.simulation:
            entry = simulations_folder() / str(os.getpid())
            with suppress(OSError):
                entry.parent.mkdir(parents=True, exist_ok=True)
                entry.unlink(missing_ok=True)
                entry.symlink_to(folder)
                stack.callback(entry.unlink, missing_ok=True)
        yield folder

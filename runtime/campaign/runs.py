"""Fly a campaign's runs as a user would, each in its own world, and shrink those that fail."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from config.errors import HardwareError, InputError
from config.scenario import Goal
from planning.problem import Pace
from runtime.campaign.folder import WORLD, CampaignFolder, write_out
from runtime.campaign.results import Run
from runtime.campaign.trials import Campaign
from runtime.flight import Flight
from runtime.formats.topics import Tick
from runtime.jobs import worker_pool
from runtime.result import ClimbResult
from runtime.resuming import Earlier
from runtime.session import Session, Watcher, fly
from simulation.faults import TIMED, Need, parse_faults

DOWN_WITHIN_MM = 100  # of the upper grip at which it was mounted
LOWER_BY_MM, LEAST_CLIMB_MM = 250, 100
T = TypeVar("T")


@dataclass(frozen=True)
class Runner:
    campaign: Campaign
    folder: CampaignFolder
    mount: Callable[[Flight], None]  # puts a set-up robot on the flight's pole, as the user would
    robot_file: Path | None = None
    shrinks: bool = False

    def fly_all(self, numbers: Iterable[int], cores: int) -> Iterator[Run]:
        """In the order in which they finish. Leaving the loop cancels those not yet begun."""
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core has a run of its own
        pool = worker_pool(cores)
        try:
            for flown in as_completed([pool.submit(self.fly, number) for number in numbers]):
                yield flown.result()
        finally:
            pool.shutdown(cancel_futures=True)

    def fly(self, number: int, watchers: Sequence[Watcher] = (), log: Path | None = None) -> Run:
        flight = self.campaign.flight(number)
        run = self.fly_as(number, replace(flight, log=log), watchers)
        if not run.failure and not run.crashed:
            return run
        folder = self.folder.path / f"run-{number}"
        then_down = run.down is not None
        run = replace(run, commands=write_out(flight, folder, self.robot_file, then_down))
        if not self.shrinks or not run.failure:
            return run

        def fails_so(simpler: Flight) -> bool:
            again = self.fly_as(number, simpler)
            return again.failure == run.failure and (then_down or not again.down)

        smallest = shrink(flight, fails_so)
        commands = write_out(smallest, folder / "shrunk", self.robot_file, then_down)
        return replace(run, shrunk_commands=commands)

    def fly_as(self, number: int, flight: Flight, watchers: Sequence[Watcher] = ()) -> Run:
        """Set up, mount, climb, and bring down a robot that has stopped short."""
        needs_set_up = flight.build is not None and not flight.build.precalibrated
        run = Run(
            number,
            camera=not flight.known_map,
            link=flight.link,
            fault=" ".join(flight.faults) or None,
            outcome="error",
            reason="",
            pace=flight.pace.value,
            material=flight.scenario.pole.material,
            and_back=flight.and_back,
            patched=bool(flight.scenario.patches),
            build=self.campaign.build_number(number) if needs_set_up else None,
        )
        with tempfile.TemporaryDirectory(prefix="pcrobot-") as folder:
            flight = replace(flight, world=Path(folder, WORLD))
            if "disk-full" in run.fault_kinds:  # it needs a log to act on
                flight = replace(flight, log=flight.log or Path(folder, "climb.mcap"))
            try:
                if run.build:
                    self.folder.take_robot(flight, run.build)
                    self.mount(flight)
                return _climb(run, flight, watchers)
            except HardwareError as error:
                return replace(run, outcome="refused", reason=str(error))
            except Exception as error:  # one run's bug must not cost the other 999
                return replace(run, reason=repr(error))


class _Strikes:
    """Notes the controller's mode as each fault strikes."""

    def __init__(self, flight: Flight) -> None:
        self._due_s = [fault.at_s or 0.0 for fault in parse_faults(flight.faults)]
        self._began_s: float | None = None
        self.modes: list[str] = []

    def __call__(self, session: Session, tick: Tick) -> None:
        now_s = session.clock.now()
        if self._began_s is None:
            self._began_s = now_s
        struck = sum(due_s <= now_s - self._began_s for due_s in self._due_s)
        self.modes += [tick.report.mode.value] * (struck - len(self.modes))


def _climb(run: Run, flight: Flight, watchers: Sequence[Watcher]) -> Run:
    strikes, started_s = _Strikes(flight), time.process_time()
    climb = fly(flight, [strikes, *watchers])
    run = replace(
        run,
        outcome=climb.outcome if climb.armed else "refused",
        reason=climb.reason,
        code=climb.code,
        duration_s=round(climb.duration_s, 2),
        computing_s=round(time.process_time() - started_s, 2),
        struck_in=tuple(strikes.modes),
    )
    results = [climb]
    if run.outcome in ("held", "blocked", "collided") and climb.checkpoint:
        try:
            earlier = Earlier.find(sim=True, world=flight.world)
            results.append(back := fly(earlier.descent, watchers, earlier))
            run = replace(run, down=back.outcome, down_reason=back.reason)
        except (HardwareError, InputError) as error:
            run = replace(run, down="refused", down_reason=str(error))
    return _with_truth(run, flight, results)


def _with_truth(run: Run, flight: Flight, results: Sequence[ClimbResult]) -> Run:
    truths = [result.truth for result in results if result.truth]
    margins = [truth.grip_margin for truth in truths if truth.grip_margin is not None]
    run = replace(
        run,
        grip_margin=round(min(margins), 2) if margins else None,
        unproved_releases=sum(truth.unproved_releases for truth in truths),
    )
    if run.fell or not truths:
        return run
    start, last = flight.scenario.start, truths[-1]
    is_up = max(last.g1_mm, last.g2_mm) > max(start.g1_mm, start.g2_mm) + DOWN_WITHIN_MM
    on_one_gripper = not all(last.holding)
    return replace(run, left_up=is_up and run.was_to_come_down, on_one_gripper=on_one_gripper)


def shrink(flight: Flight, fails: Callable[[Flight], bool]) -> Flight:
    """Take each simplification that keeps the failure, until none does."""
    passed: list[Flight] = []
    while True:
        for candidate in _simpler(flight):
            if candidate == flight or candidate in passed:
                continue
            if fails(candidate):
                flight = candidate
                break
            passed.append(candidate)
        else:
            return flight


def _simpler(flight: Flight) -> Iterator[Flight]:
    """Those that save the most time come first."""
    scenario = flight.scenario
    needs = {TIMED[fault.kind].need for fault in parse_faults(flight.faults)}

    def on_scenario(**changes: Any) -> Flight:
        return replace(flight, scenario=scenario.model_copy(update=changes))

    def on_pole(**changes: Any) -> Flight:
        return on_scenario(pole=scenario.pole.model_copy(update=changes))

    if Need.CAMERA not in needs:
        yield replace(flight, known_map=True)
    if Need.SERIAL not in needs:
        yield replace(flight, link="i2c")
    yield replace(flight, build=None)
    yield replace(flight, and_back=False)
    yield replace(flight, pace=Pace.FAST)
    lower_mm = scenario.goal.height_mm - LOWER_BY_MM
    if lower_mm >= max(scenario.start.g1_mm, scenario.start.g2_mm) + LEAST_CLIMB_MM:
        yield on_scenario(goal=Goal(height_mm=lower_mm))
    for faults in _each_left_out(flight.faults):
        yield replace(flight, faults=faults)
    for obstacles in _each_left_out(scenario.obstacles):
        yield on_scenario(obstacles=obstacles)
    yield on_scenario(patches=())
    yield on_pole(lean_deg=(0.0, 0.0))
    yield on_pole(top_diameter_mm=None)


def _each_left_out(things: tuple[T, ...]) -> Iterator[tuple[T, ...]]:
    for index in reversed(range(len(things))):
        yield things[:index] + things[index + 1 :]

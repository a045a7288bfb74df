"""A build starts uncalibrated. With no world to have been set up in, it is set up first."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from config.errors import HardwareError, InputError
from pcrobot.bench import pole
from pcrobot.bench.context import program_context
from runtime import checkpoints, mounting
from runtime.flight import Flight
from runtime.resuming import mounted_record
from runtime.session import Session, open_session


@contextmanager
def rehearsed(
    flight: Flight, tell: Callable[[str], None] = lambda news: None, mounted: bool = True
) -> Iterator[Flight]:
    """The flight, with its robot set up and mounted in a world that lasts as long as the block."""
    if flight.build is None or flight.build.precalibrated or flight.world:
        yield flight
        return
    tell("Setting up the simulated robot first. With --world FILE, that need be done only once.")
    with tempfile.TemporaryDirectory(prefix="pcrobot-") as folder:
        flight = replace(flight, world=Path(folder, "world.json"))
        set_up(flight)
        if mounted:
            mount(flight)
        yield flight


def set_up(flight: Flight) -> None:
    from runtime.rehearsal import set_up_simulated  # with SciPy, which a climb has no use for

    robot = flight.robot
    with suppress(InputError):  # `check` takes a pole that does not fit
        robot = robot.with_offcut(flight.scenario.start_section, "the scenario")
    with _opening(replace(flight, robot=robot)) as session:
        report = set_up_simulated(session)
    if not report.ok:
        findings = "\n".join(map(str, report.findings))
        raise HardwareError(f"Nothing has climbed, as the robot failed its set-up.\n{findings}")


def mount(flight: Flight) -> None:
    """Have the simulated user put the robot on the flight's pole, unless it is on one."""
    with _opening(flight) as session:
        assert session.simulation
        if scenario := session.simulation.world.scenario:
            if not checkpoints.is_on_pole(session.folder):  # a climb left it there unflown
                mounting.record_mounted(session, scenario)
            return
        with program_context(session, flight.world) as context:
            pole.mount(context, flight.scenario, "the scenario", checked=False)


def _opening(flight: Flight) -> AbstractContextManager[Session]:
    """Build mistakes are there from the start. Faults that have a time wait for the flight."""
    mistakes = [fault for fault in flight.faults if "@" not in fault]
    mounted = mounted_record(True, flight.world)
    return open_session(
        flight.robot,
        sim=True,
        seed=flight.seed,
        faults=mistakes,
        world=flight.world,
        build=flight.build,
        calibration=mounted.header.calibration if mounted else None,
        as_mounted=True,
    )

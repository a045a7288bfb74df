"""Open the robot for a bench command, and keep such commands away from one that is on a pole."""

import hashlib
import json
import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import typer

from bringup.bench import Bench, Interrupted
from bringup.operator import Hands
from bringup.station import Station
from config.calibration import Calibration
from config.errors import HardwareError, InputError
from config.robot import Robot, load_robot
from config.saving import save_text, state_folder
from config.scenario import Scenario
from controller.links.messages import Order, Row, SpineMode
from pcrobot.bench.flags import SessionFlags
from pcrobot.bench.operator import Operator
from pcrobot.output import Exit, messages
from runtime.backends.simulated import read_build
from runtime.lengths import section_of
from runtime.session import Session, open_session


class BenchNote:
    """The pulses that the last bench command left running.

    A new process takes any pulses to mean that the robot is on a pole. If they are exactly these,
    the user has already said otherwise.
    """

    def __init__(self, flags: SessionFlags) -> None:
        world = flags.world and hashlib.sha256(bytes(flags.world.resolve())).hexdigest()[:16]
        name = f"simulated/bench-{world}.json" if flags.sim else "bench.json"
        self._path: Path = state_folder() / name
        self._kept = not flags.sim or flags.world is not None

    def covers(self, counts: Row) -> bool:
        with suppress(OSError):
            return self._path.read_bytes() == self._text(counts).encode()
        return False

    def write(self, counts: Row) -> None:
        if self._kept:
            with suppress(InputError):  # without it, the next command only asks for `unmount`
                save_text(self._path, self._text(counts))

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

    @staticmethod
    def _text(counts: Row) -> str:
        return json.dumps({"format_version": 1, "counts": counts})


@dataclass
class BenchContext:
    session: Session
    bench: Bench
    operator: Operator
    note: BenchNote
    near_pole: bool = False  # the jaws may be all that holds the robot, whatever the mode says

    @property
    def on_pole(self) -> bool:
        status = self.bench.status
        return status.mode == SpineMode.ON_POLE and not self.note.covers(status.counts)

    def take_to_bench(self) -> None:
        self.bench.require_pwm()
        if self.on_pole:
            holding = any(self.bench.status.counts)
            evidence = "The servos are holding" if holding else "It has not been unmounted"
            raise HardwareError(
                f"{evidence}, so the robot may be on a pole, and bench commands are refused. "
                "Run pcrobot unmount first."
            )
        self.bench.order(Order.BENCH)

    @property
    def station(self) -> Station:
        session = self.session
        return Station(self.bench, self.operator, session.store, session.backend.open_camera)


def open_flagged_session(
    flags: SessionFlags,
    robot: Robot,
    scenario: Scenario | None = None,
    calibration: Calibration | None = None,
) -> AbstractContextManager[Session]:
    return open_session(
        robot,
        sim=flags.sim,
        link=flags.link,
        scenario=scenario,
        seed=flags.seed,
        faults=flags.fault,
        world=flags.world,
        build=read_build(flags.build_file, flags.sim),
        port=flags.port,
        camera=False,
        calibration=calibration,
    )


@contextmanager
def open_context(
    flags: SessionFlags,
    robot: Robot | None = None,
    scenario: Scenario | None = None,
    calibration: Calibration | None = None,
) -> Iterator[BenchContext]:
    """Ctrl-C, SIGTERM and a lost terminal all bring a move to rest and leave the servos on."""
    robot = robot or load_robot(flags.robot_file)
    with open_flagged_session(flags, robot, scenario, calibration) as session:
        operator = Operator(hands_of(session), flags.yes)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        try:
            with at_the_bench(session, operator, BenchNote(flags)) as context:
                yield context
        except (KeyboardInterrupt, Interrupted) as stop:
            messages.print(f"\nStopped: {str(stop) or 'interrupted'}. The servos stay as they are.")
            raise typer.Exit(Exit.HELD) from None


@contextmanager
def program_context(session: Session, world: Path | None) -> Iterator[BenchContext]:
    """For a program. A simulated user works in silence, and a real one is asked at the terminal."""
    hands = hands_of(session)
    operator = Operator(hands, yes=bool(hands), quiet=bool(hands))
    note = BenchNote(SessionFlags(sim=bool(hands), world=world))
    try:
        with at_the_bench(session, operator, note) as context:
            yield context
    except Interrupted as stop:
        raise HardwareError(f"Stopped: {stop}. The servos stay as they are.") from None


def hands_of(session: Session) -> "Hands | None":
    if session.simulation is None:
        return None
    from simulation.operator import SimulatedOperator

    return SimulatedOperator(session.simulation)


@contextmanager
def at_the_bench(session: Session, operator: Operator, note: BenchNote) -> Iterator[BenchContext]:
    bench = Bench(session.robot, session.calibration, session.link, session.clock)
    context = BenchContext(session, bench, operator, note)
    try:
        yield context
    except (KeyboardInterrupt, Interrupted):
        bench.halt()
        raise
    finally:
        operator.hide_progress()
        if bench.status.mode == SpineMode.BENCH and context.near_pole:
            bench.order(Order.ON_POLE)  # a board would otherwise stay on the bench
        elif bench.status.mode == SpineMode.BENCH:
            note.write(bench.status.counts)


@contextmanager
def bench_context(flags: SessionFlags, offcut_size: str | None = None) -> Iterator[BenchContext]:
    robot = load_robot(flags.robot_file)
    if offcut_size is not None:
        robot = robot.with_offcut(section_of(offcut_size, "--pole-size"), "--pole-size")
    with open_context(flags, robot) as context:
        context.take_to_bench()
        yield context

"""Set the service up from the command's flags, and lend it the steps of mounting."""

import io
import itertools
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import segno
from platformdirs import user_config_path

from bringup.operator import Act
from config.errors import InputError
from config.robot import Robot, load_robot
from config.scenario import Scenario
from pcrobot.bench import pole, rehearsal
from pcrobot.bench.context import BenchNote, at_the_bench, hands_of
from pcrobot.bench.flags import SessionFlags
from pcrobot.bench.operator import Operator
from pcrobot.output import messages, print_json, results
from planning.problem import Pace
from runtime import keeper
from runtime.api.building import as_climb
from runtime.backends.simulated import read_build
from runtime.claim import refuse_idle_flags
from runtime.flight import Flight
from runtime.lock import Lock, robot_folder
from runtime.resuming import Earlier
from runtime.session import Session, open_session
from service.loop.guide import Guide
from service.loop.tasks import Mount, Settings, Unmount
from service.running import new_token, read_token, serve


@dataclass(frozen=True)
class Wishes:
    scenario: str | None
    listen: str
    token_file: Path | None
    time_scale: float
    known_map: bool
    pace: str | None


def run_service(flags: SessionFlags, wishes: Wishes) -> None:
    given = {"--fault": flags.fault, "--world": flags.world, "--build": flags.build_file}
    refuse_idle_flags(flags.sim, flags.port, flags.link == "serial", given)
    with ExitStack() as stack:
        lasting = flags.world is not None
        if flags.sim and not lasting:
            place = stack.enter_context(tempfile.TemporaryDirectory(prefix="pcrobot-"))
            flags = replace(flags, world=Path(place, "world.json"))
        folder = robot_folder(flags.sim, flags.world)
        assert folder
        Lock.on_service(folder).require_free()
        if not flags.sim:
            stack.enter_context(keeper.appointing_at_the_end(folder))
        token = _token(wishes.token_file)
        settings = _settings(flags, wishes, folder, set_up=not lasting)
        serve(settings, wishes.listen, token, _announcer(token, flags.json))


def _token(path: Path | None) -> str:
    if path:
        return read_token(path)
    try:
        return read_token(user_config_path("pcrobot") / "token")
    except InputError as error:
        messages.print(f"Warning: this token lasts only until the service ends. {error}")
        return new_token()


def _announcer(token: str, json: bool) -> Callable[[list[str]], None]:
    """A browser sends nothing that follows the # to any server, so no log gets the token."""
    calls = itertools.count()

    def announce(addresses: list[str]) -> None:
        link, *others = (f"{each}#token={quote(token, safe='')}" for each in addresses)
        if not json:
            code = io.StringIO()
            segno.make_qr(link).terminal(code, compact=True)
            links = "\n  or ".join([link, *others])
            results.print(f"{code.getvalue()}\nOpen {links}\nWhoever has it can drive the robot.")
        elif next(calls) == 0:
            print_json({"url": addresses[0], "link": link})
        sys.stdout.flush()

    return announce


def _settings(flags: SessionFlags, wishes: Wishes, folder: Path, set_up: bool) -> Settings:
    robot, scenario = _robot_and_pole(flags, wishes.scenario, folder)
    build = read_build(flags.build_file, flags.sim)
    faults = list(flags.fault or ())
    if flags.sim:
        flight = Flight(robot, scenario, sim=True, seed=flags.seed, world=flags.world)
        flight = replace(flight, faults=tuple(faults), build=build)
        if set_up and build and not build.precalibrated:
            messages.print("Setting up the simulated robot first.")
            rehearsal.set_up(flight)
        rehearsal.mount(flight)

    @contextmanager
    def opening() -> Iterator[Session]:
        """On a pole it goes by the settings, link and calibration that its record has."""
        earlier = Earlier.on_pole(folder)
        up = earlier if earlier and not earlier.stored.is_down else None
        with open_session(
            robot,
            sim=flags.sim,
            link=flags.link,
            port=flags.port,
            seed=flags.seed,
            faults=faults,
            world=flags.world,
            calibration=up.header.calibration if up else None,
            as_mounted=True,
        ) as session:
            faults.clear()  # each strikes once
            yield session

    if flags.sim and faults:
        with open_session(robot, sim=True, link=flags.link, faults=faults, world=flags.world):
            pass  # so that one which cannot strike is refused now
    described = wishes.scenario is not None

    def by_hand(session: Session, guide: Guide, task: Mount | Unmount) -> None:
        operator = _AtThePage(session, guide)
        with at_the_bench(session, operator, BenchNote(flags)) as context:
            if isinstance(task, Mount):
                source = wishes.scenario or "the robot file"
                pole.mount(context, scenario, source, described, task.fresh_pack)
            else:
                pole.unmount(context)

    return Settings(
        folder=folder,
        simulated=flags.sim,
        open_session=opening,
        by_hand=by_hand,
        pace=Pace(wishes.pace) if wishes.pace else None,
        known_map=wishes.known_map or None,
        time_scale=wishes.time_scale,
    )


def _robot_and_pole(flags: SessionFlags, name: str | None, folder: Path) -> tuple[Robot, Scenario]:
    """No damaged file may keep the service from a robot that is on a pole."""
    try:
        if name:
            return as_climb(name, flags.robot_file)
        robot = load_robot(flags.robot_file)
        return robot, pole.bare_scenario(robot)
    except InputError as error:
        if (up := Earlier.on_pole(folder)) is None:
            raise
        messages.print(f"Warning: it goes by the settings that the robot climbed with. {error}")
        return up.header.problem.robot, up.header.scenario


class _AtThePage(Operator):
    def __init__(self, session: Session, guide: Guide) -> None:
        super().__init__(hands_of(session), yes=False)
        self._guide = guide

    def tell(self, news: str) -> None:
        self._guide.tell(news)

    def do(self, instruction: str, act: Act | None = None) -> None:
        self._guide.ask(instruction)
        if self.hands and act:
            act(self.hands)

    def confirm(self, question: str) -> None:
        self._guide.ask(question, opens_jaws=True)

"""Have a running `pcrobot serve` fly a `goto` or a `down`, so that its page shows the flight."""

import time
from pathlib import Path

import typer

from config.errors import Exit, HardwareError, InputError
from pcrobot.bench.flags import FlightFlags
from pcrobot.flying import describe_ending, was_typed
from pcrobot.output import messages, show
from runtime.control import Message
from runtime.serving import ask_service
from runtime.signals import StopRequest, holding_on_signals
from runtime.status import folders_meant, in_words, status_of

LOOK_S = 0.1
COMMAND_S = 30.0
# With any of these the command borrows the robot, and flies by itself.
OWN_FLAGS = ("link", "port", "fault", "log", "report", "robot_file", "when_needed")


def fly_if_served(flags: FlightFlags, context: typer.Context, request: Message) -> None:
    """Returns only if there is no service to do it. Otherwise it exits as the flight ends."""
    sim, world = flags.sim, flags.world
    if any(was_typed(context, name) for name in OWN_FLAGS) or (world and not sim):
        return
    served = []
    for folder in folders_meant(sim, world):
        view = ask_service(folder, {"do": "view"})
        if view and view["simulated"] == sim and not view["trouble"]:
            served.append((folder, view))
    if len(served) != 1:
        return
    ((folder, view),) = served
    if was_typed(context, "pace"):
        request = request | {"pace": flags.pace}
    stop = StopRequest()
    with holding_on_signals(stop):
        answer = _ask(folder, request)
        if "error" in answer:
            kind = InputError if answer["error"] == "unreachable" else HardwareError
            raise kind(answer["detail"])
        told = max((number for number, _ in view["events"]), default=0)
        ending = _follow(folder, answer["ticket"], told, stop)
    words = describe_ending(ending["result"], ending["exit_status"] != Exit.FAILED)
    show(flags.json, ending["result"], [words, in_words(status_of(folder))])
    raise typer.Exit(ending["exit_status"])


def _follow(folder: Path, ticket: int, told: int, stop: StopRequest) -> Message:
    """`told` is the number of the last event that is old news."""
    while True:
        if stop.reason:
            _ask(folder, {"do": "stop"})
        answer = _ask(folder, {"do": "ending", "ticket": ticket})
        for number, event in answer["events"]:
            if number > told:
                told = number
                messages.print(event)
        if answer["ending"]:
            return dict(answer["ending"])
        time.sleep(LOOK_S)


def _ask(folder: Path, request: Message) -> Message:
    answer = ask_service(folder, request, COMMAND_S)
    if answer is None:
        raise HardwareError("pcrobot serve has ended. The servos hold; see pcrobot status.")
    return answer

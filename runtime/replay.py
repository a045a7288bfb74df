"""Feed a log's sensor data through the controller, and compare the commands that it gives."""

from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import zip_longest

from config.robot import SERVOS
from controller.links.messages import Order
from runtime.assembly import assemble
from runtime.formats.header import LogHeader
from runtime.formats.topics import Message, command_message, read_image, read_status
from runtime.log.inputs import InputPlayer
from runtime.log.reader import FlightLog

MOST_LISTED = 20


@dataclass(frozen=True)
class Difference:
    """The first of a run of ticks on which the commands differ."""

    tick: int
    time_s: float
    phase: str
    what: str


@dataclass
class Replay:
    ticks: int = 0
    duration_s: float = 0.0
    differing_ticks: int = 0
    differences: list[Difference] = field(default_factory=list)
    complete: bool = False  # the log was finished, and no tick is missing
    outcome: str | None = None  # as recorded
    reason: str | None = None
    version: str | None = None  # of the release that flew it

    @property
    def verdict(self) -> str:
        compared = f"The controller gave the same commands on all {self.ticks} ticks."
        if not self.ticks:
            compared = "There is no tick to replay."
        elif self.differing_ticks:
            compared = (
                f"The controller gave other commands on {self.differing_ticks} of {self.ticks} "
                f"ticks, first at {self.differences[0].time_s:.2f} s."
            )
        if self.version is None:
            return compared
        flown = f"It was flown by pcrobot {self.version}"
        if self.version != (now := version("pcrobot")):
            flown += f", and this is {now}, whose controller may choose differently"
        return f"{compared} {flown}."


def replay(log: FlightLog) -> Replay:
    """After a first difference the sensors no longer answer to the commands, so more follow."""
    result = Replay()
    if log.header is None:
        return result
    with log.understanding():
        header = LogHeader.read(log.header)
        inputs = InputPlayer(header.simulated, header.stepping)
        climber = assemble(header, inputs)
        result.version = header.version
        differed = False
        for topic, time_s, message in log:
            if topic == "/camera":
                inputs.show(message["frame_s"], read_image(message))
            elif topic == "/end":
                result.outcome, result.reason = str(message["outcome"]), str(message["reason"])
            elif topic == "/tick":
                if message["number"] != result.ticks:
                    return result
                inputs.cue(message)
                status = read_status(message["status"]) if "status" in message else None
                command = climber.tick(status, message.get("stop")).command
                what = _compare(message["command"], command_message(command))
                if what and not differed and len(result.differences) < MOST_LISTED:
                    phase = str(message["phase"])
                    difference = Difference(result.ticks, round(time_s, 2), phase, what)
                    result.differences.append(difference)
                differed = bool(what)
                result.differing_ticks += differed
                result.ticks += 1
                result.duration_s = round(time_s, 2)
    result.complete = log.whole and result.outcome is not None
    return result


def _compare(logged: Message, replayed: Message) -> str:
    if logged["order"] != replayed["order"]:
        was, now = (Order(command["order"]).name.lower() for command in (logged, replayed))
        return f"the order was {was}, and is now {now}"
    if (was_rows := len(logged["rows"])) != len(replayed["rows"]):
        return f"{was_rows} rows were sent, and now {len(replayed['rows'])} are"
    for key in ("path", "first_row", "complete"):
        if logged[key] != replayed[key]:
            return f"{key} was {logged[key]}, and is now {replayed[key]}"
    rows = zip(logged["rows"], replayed["rows"], strict=True)
    for number, (old, new) in enumerate(rows, logged["first_row"]):
        for servo, was, now in zip_longest(SERVOS, old["counts"], new["counts"]):
            if was != now:
                return f"in row {number}, {servo} was sent {was} counts, and is now sent {now}"
    return ""

"""A flight log, tick by tick, with what the other topics had said by then."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from config.errors import InputError
from runtime.formats.header import LogHeader
from runtime.formats.topics import Message
from runtime.log.reader import FlightLog

NO_TICKS = "the log is cut off before its first tick; give another."


@dataclass
class Moment:
    time_s: float
    tick: Message
    obstacles: list[Message]  # as believed
    frame: Message | None  # the last that was scanned
    truth: Message | None = None
    events: list[str] = field(default_factory=list)


def header_of(log: FlightLog) -> LogHeader:
    if log.header is None:
        raise InputError(f"{log.path}: {NO_TICKS}")
    with log.understanding():
        return LogHeader.read(log.header)


def moments(log: FlightLog) -> Iterator[Moment]:
    """A frame is logged before its tick, and everything else after it."""
    moment = frame = None
    for topic, time_s, message in log:
        if topic == "/camera":
            frame = message
        elif topic == "/tick":
            if moment:
                yield moment
            moment = Moment(time_s, message, moment.obstacles if moment else [], frame)
        elif moment and topic == "/truth":
            moment.truth = message
        elif moment and topic == "/map":
            moment.obstacles = message["obstacles"]
        elif moment and topic == "/events":
            moment.events.append(str(message["message"]))
    if moment is None:
        raise InputError(f"{log.path}: {NO_TICKS}")
    yield moment

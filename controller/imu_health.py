"""Decides on each tick which IMUs to believe: those that are fresh, and are not outvoted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from config.robot import BODIES, Robot
from config.tuning.control import ImuChecks
from controller.imu_vote import ImuVote
from controller.links.imu import Samples
from controller.links.messages import Status

NO_DATA, FROZEN, OUTVOTED = "gives no data", "is frozen", "disagrees with the others"
WILD = "gives wild samples now and then, which are dropped"


@dataclass
class _Record:
    reading: bytes = b""  # the last that came
    level_ticks: int = 0  # for which its rate of turning has not changed by a count
    fault: str = ""
    bad_ticks: int = 0  # in a row
    evidence: float = 0.0  # the votes against it that no joint's misbehaving can explain
    convicted: bool = False  # for the rest of the flight
    wild_samples: int = 0
    given_up: bool = False  # and the user has been told


class ImuHealth:
    """`tell` records an event."""

    def __init__(self, robot: Robot, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._vote = ImuVote(robot)
        self._records = {name: _Record() for name in BODIES}

    def believable(
        self, status: Status, samples: Samples, sent: Sequence[float], holder: int, pulling: bool
    ) -> np.ndarray:
        """`sent` is the joints' commands, and `holder` the body that is surest to be holding."""
        records = self._records.values()
        faults = list(map(_absence, records, status.imus))
        voters = [not (fault or r.convicted) for fault, r in zip(faults, records, strict=True)]
        votes = self._vote.count(status.time_s, samples, voters, sent, holder, pulling)
        doubted, wild, drifting = votes
        for body, (name, record) in enumerate(self._records.items()):
            refuted = (wild | drifting) >> body & 1
            counted = refuted and not pulling  # a jaw that gives way knocks its gripper alone
            record.evidence = ImuChecks.KEPT_A_TICK * record.evidence + counted
            record.convicted |= record.evidence > ImuChecks.CONVICTING_TICKS
            suspected = record.evidence > ImuChecks.SUSPECTING_TICKS
            if refuted or suspected or record.convicted or doubted >> body & 1:
                faults[body] = faults[body] or OUTVOTED
            if wild >> body & 1 and not (record.bad_ticks or pulling):
                record.wild_samples += 1
                if record.wild_samples == ImuChecks.WILD_SAMPLES_TOLD:
                    self._tell(f"the IMU on {name} {WILD}")
            if faults[body] or record.fault:
                self._note(name, record, faults[body])
        return np.frombuffer(bytes([not fault for fault in faults]), bool)

    def lost(self, ticks: int = ImuChecks.LOST_TICKS) -> list[str]:
        """What is wrong with each IMU that has been bad for `ticks`."""
        return [
            f"the IMU on {name} {record.fault}"
            for name, record in self._records.items()
            if record.bad_ticks >= ticks
        ]

    @property
    def one_is_outvoted(self) -> bool:
        return any(record.fault == OUTVOTED for record in self._records.values())

    def _note(self, name: str, record: _Record, fault: str) -> None:
        record.bad_ticks = record.bad_ticks + 1 if fault else 0
        if fault != NO_DATA or not record.fault:  # a frozen chip gets restarted
            record.fault = fault
        absent = fault != OUTVOTED and record.bad_ticks >= ImuChecks.LOST_TICKS
        if (absent or record.convicted) and not record.given_up:
            record.given_up = True
            self._tell(f"the IMU on {name} {record.fault}; doing without it")
        elif record.given_up and not fault:
            record.given_up = False
            self._tell(f"the IMU on {name} is back")


def _absence(record: _Record, reading: bytes | None) -> str:
    """Why there is no new sample to vote on. Zeros are a sleeping chip, not free fall."""
    if reading is None or not any(reading):
        return NO_DATA
    last, record.reading = record.reading, reading
    is_level = reading[-2:] == last[-2:]  # the gyro about the joints' axis
    record.level_ticks = record.level_ticks + 1 if is_level else 0
    return FROZEN if reading == last or record.level_ticks > ImuChecks.LEVEL_TICKS else ""

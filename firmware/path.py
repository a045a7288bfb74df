"""A timed queue of rows, which can slow to a stop without leaving them."""

from firmware.codes import SERVOS

CAPACITY = 64
BRAKE_ROWS = 8
# Braking plays 16/17 of a row on its first tick, then 15/17, down to 1/17: eight rows exactly.
_PARTS = 2 * BRAKE_ROWS + 1


class Path:
    def __init__(self) -> None:
        self._rows = [[0] * SERVOS for _ in range(CAPACITY)]
        self.begin(0)
        self.complete = True

    def begin(self, number: int) -> None:
        self.number = number
        self.queued = 0
        self.played = 0
        self.complete = False
        self.stop = 0
        self._speed = _PARTS
        self._part = 0

    def playing(self) -> bool:
        return self._speed > 0 and self.played < self.queued

    def has_room(self) -> bool:
        return self.queued - self.played < CAPACITY - 1  # braking needs the row last played

    def running_low(self) -> bool:
        return not self.complete and self.queued - self.played <= BRAKE_ROWS

    def last_row(self) -> "list[int]":
        return self._rows[(self.queued - 1) % CAPACITY]

    def append(self, row: "list[int]") -> None:
        slot = self._rows[self.queued % CAPACITY]
        for servo in range(SERVOS):
            slot[servo] = row[servo]
        self.queued += 1

    def cut_short(self, stop: int) -> None:
        if not self.stop:
            self.stop = stop
            if not self.played:
                self.drop()

    def drop(self) -> None:
        self._speed = 0

    def advance(self, target: "list[int]") -> None:
        """Put this tick's setpoint in `target`."""
        if self.stop:
            self._speed -= 1
        self._part += self._speed
        if self._part >= _PARTS:
            self._part -= _PARTS
            self.played += 1
        if self.played == self.queued:
            self._part = 0
        behind = self._rows[(self.played - 1) % CAPACITY]
        ahead = self._rows[self.played % CAPACITY]
        for servo in range(SERVOS):
            count = behind[servo]
            if self._part and count and ahead[servo]:  # 0 is "off", not a place to move toward
                count += ((ahead[servo] - count) * self._part + _PARTS // 2) // _PARTS
            target[servo] = count

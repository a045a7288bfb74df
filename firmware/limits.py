"""What the spine allows the servos to be sent, in PCA9685 counts."""

from firmware.codes import BOTH_OPEN, G1, G2, JOINT_LIMIT, SERVOS, WRONG_MODE

WORDS = 3 * SERVOS + 4


class Limits:
    """Built from `WORDS` numbers: six lowest counts, six highest, six steps a tick, then for each
    jaw the count at which it is open, and for each the count from which it is closed."""

    def __init__(self, words: "list[int] | tuple[int, ...]") -> None:
        self.low = words[:SERVOS]
        self.high = words[SERVOS : 2 * SERVOS]
        self.step = words[2 * SERVOS : 3 * SERVOS]
        self._closed = words[-2:]
        self._closing = [1 if words[jaw - 2] > words[jaw - 4] else -1 for jaw in (0, 1)]

    def refusal(self, row: "list[int]", before: "list[int]", on_pole: bool) -> int:
        """The Stop code that forbids going from `before` to `row`, or 0."""
        for servo in range(SERVOS):
            count, last = row[servo], before[servo]
            if not count:
                if on_pole and last:
                    return WRONG_MODE
            # A servo found outside its limits may stay there or come back.
            elif (count < self.low[servo] and not 0 < last <= count) or (
                count > self.high[servo] and count > last
            ):
                return JOINT_LIMIT
        if on_pole and (
            self.lets_go(G1, before[G1], row[G1], row[G2])
            or self.lets_go(G2, before[G2], row[G2], row[G1])
        ):
            return BOTH_OPEN
        return 0

    def lets_go(self, jaw: int, before: int, after: int, other: int) -> bool:
        """Whether this loosens `jaw` while the other jaw, at `other`, is not closed."""
        opening = before and (after - before) * self._closing[jaw - G1] < 0
        return bool(opening) and not (self._shut(jaw, after) or self._shut(G1 + G2 - jaw, other))

    def _shut(self, jaw: int, count: int) -> bool:
        return count > 0 and (count - self._closed[jaw - G1]) * self._closing[jaw - G1] >= 0

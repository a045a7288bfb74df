"""A TCA9548A I2C switch: one control byte, with one bit for each branch."""

from collections.abc import Mapping

from simulation.chips.bus import Chip


class Tca9548a(Chip):
    def __init__(self, address: int, branches: Mapping[int, Chip]) -> None:
        self.address = address
        self.branches = branches
        self._selections = [
            [chip for bit, chip in branches.items() if control >> bit & 1] for control in range(256)
        ]
        self.reset()

    def reset(self) -> None:
        """Power-up, or a low on RESET: every branch is deselected."""
        self.select(0)

    def select(self, control: int) -> None:
        self.control = self._written = control
        self.downstream = self._selections[control]

    def answers(self, address: int) -> bool:
        return address == self.address

    def write(self, address: int, data: bytes) -> bool:
        if data:
            self._written = data[-1]
        return True

    def read(self, length: int) -> bytes:
        return bytes([self._written]) * length

    def stop(self) -> None:
        if self._written != self.control:
            self.select(self._written)

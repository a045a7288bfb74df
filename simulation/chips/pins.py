"""The stop button, and the input that the PCA9685's spare channel is looped back to."""

from simulation.chips.pca9685 import Pca9685


class Pins:
    def __init__(self, pca: Pca9685, loopback_channel: int) -> None:
        self._pca, self._channel = pca, loopback_channel
        self.pressed = False
        self.pack_mv = 0  # as when no divider is wired

    def button(self) -> bool:
        return self.pressed

    def battery_mv(self) -> int:
        return self.pack_mv

    def period_ns(self) -> int:
        self._pca.advance(self._pca.period_s)  # timing a cycle means waiting for one
        return round(self._pca.period_s * 1e9) if self._pca.pulses_us[self._channel] else 0

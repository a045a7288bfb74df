"""A Pico, wired as the robot file says, that runs whatever is in its flash folder."""

import math
from pathlib import Path

from simulation.board.cable import Cable
from simulation.board.inside import calls
from simulation.board.interpreter import command
from simulation.board.process import Call, Process
from simulation.chips.bus import CLOCKS_PER_BYTE, NACK
from simulation.hardware import SimulatedHardware

PHASE_S = 0.008  # of its ticks after the host's, to begin with
RESTART_S = 0.1  # assumed: from a reset to main.py
USB_RETURN_S = 0.4  # assumed: from a reset until the host has the port again
RP2_NACK = 5
ADC_FULL_SCALE_MV = 3300
CTRL_C = b"\x03"


class SimulatedBoard:
    """Runs inside the hardware's `sleep_until`. `micropython` is the interpreter's path, if any."""

    def __init__(
        self, hardware: SimulatedHardware, flash: Path, port: Path, micropython: str | None
    ) -> None:
        self.cable = Cable(port, hardware.seed)
        self.boots = 0
        self.heap_bytes = 0  # in use when the firmware last waited; 0 under CPython
        self._hardware = hardware
        self._flash = flash
        self._command = command(micropython)
        self._wiring = wiring = hardware.robot.wiring.board
        wired = ((wiring.servo_bus, hardware.servo_bus), (wiring.imu_bus, hardware.imu_bus))
        self._by_pins = {pins.sda << 8 | pins.scl: bus for pins, bus in wired}
        self._by_sda = {pins.sda: bus for pins, bus in wired}
        self._by_scl = {pins.scl: bus for pins, bus in wired}
        self._clocks = 0
        self._process: Process | None = None
        self._asleep_s = 0.0
        self._wake_s = hardware.now() + PHASE_S
        self._plug_s = math.inf
        self._wakes_on_input = self._interruptible = False
        self.cable.plug()
        hardware.attach(self._run)

    def reset(self) -> None:
        """The chips keep their supply and carry on. The port vanishes for a while."""
        self.power_off()
        self._wake_s = self._hardware.now() + RESTART_S
        self._plug_s = self._hardware.now() + USB_RETURN_S

    def power_off(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process = None
        self.cable.unplug()
        self._wake_s = self._plug_s = math.inf

    def _run(self, now_s: float) -> float:
        faults, cable = self._hardware.faults, self.cable
        if faults.take("board-reset"):
            self.reset()
        if faults.active("serial-unplug"):
            cable.unplug()
            self._plug_s = math.inf
        elif now_s >= self._plug_s:
            cable.plug()
            self._plug_s = math.inf
        cable.noisy = faults.active("serial-noise")
        arrived, due = cable.from_host(), now_s >= self._wake_s - 1e-9
        if self._process is None:
            if due:
                self.boots += 1
                self._process = Process(self._command, self._flash)
                self._serve(self._process, now_s)
            return self._wake_s
        interrupted = self._interruptible and CTRL_C in arrived
        if interrupted:
            arrived = arrived.rpartition(CTRL_C)[2]  # Ctrl-C also empties the input buffer
        if arrived:
            self._process.type(arrived)
        if due or interrupted or (arrived and self._wakes_on_input):
            slept_us = round((now_s - self._asleep_s) * 1e6)
            self._process.reply(~slept_us if interrupted else slept_us)
            self._serve(self._process, now_s)
        return self._wake_s

    def _serve(self, process: Process, now_s: float) -> None:
        """Answer its calls until it waits."""
        while (call := process.next_call()).what not in (calls.WAIT, calls.RESET):
            if call.what == calls.TRANSFER:
                process.reply(*self._transfer(call))
            else:
                process.reply(self._pin(call))
        if printed := process.printed():
            self.cable.to_host(printed)
        if call.what == calls.RESET:
            self.reset()
        else:
            self._asleep_s, self._wake_s = now_s, now_s + call.a / 1e6
            self._wakes_on_input, self._interruptible = bool(call.b & 1), bool(call.b & 2)
            self.heap_bytes = call.c

    def _transfer(self, call: Call) -> tuple[int, bytes]:
        bus = self._by_pins.get(call.a)
        if bus is None:
            return RP2_NACK, b""
        try:
            return 0, bus.transfer(call.b, call.data, call.c)
        except OSError as error:
            return RP2_NACK if error.errno == NACK else int(error.errno or 0), b""

    def _pin(self, call: Call) -> int:
        """A pin with nothing on it reads as its pull-up leaves it."""
        wiring, pins, pin = self._wiring, self._hardware.pins, call.a
        if call.what == calls.PERIOD:
            return pins.period_ns() if pin == wiring.loopback_pin else 0
        if call.what == calls.READ_ADC:
            millivolts = pins.battery_mv() / wiring.battery_divider * (pin == wiring.battery_pin)
            return round(0xFFFF * min(millivolts / ADC_FULL_SCALE_MV, 1))
        if call.what == calls.READ_PIN:
            pressed = pin == wiring.button_pin and pins.button()
            return not (pressed or (pin in self._by_sda and self._by_sda[pin].stuck))
        if pin == wiring.mux_reset_pin and not call.b:
            self._hardware.mux.reset()
        elif pin in self._by_scl and call.b:
            self._clocks = (self._clocks + 1) % CLOCKS_PER_BYTE
            if not self._clocks:
                self._by_scl[pin].clear()
        return 0

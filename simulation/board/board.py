"""A Pico or an ESP32, wired as the robot file says, that runs whatever is in its flash folder."""

import math
from pathlib import Path

from simulation.board.cable import Cable, Uart, waiting_bytes
from simulation.board.inside import calls
from simulation.board.process import Call, Process, command
from simulation.chips.bus import CLOCKS_PER_BYTE, Jam, Nack
from simulation.hardware import SimulatedHardware

FIRST_BOOT_S = 0.008  # which puts its ticks about 4 ms after the host's, to begin with
RESTART_S = 0.1  # assumed: from a reset to main.py
USB_RETURN_S = 0.4  # assumed: from a reset until the host has the port again
ESP32_INPUT_BYTES = 259  # what comes by its UART beyond these is lost; USB makes the host wait
CTRL_C = b"\x03"


class SimulatedBoard:
    """Runs inside the hardware's `sleep_until`. `micropython` is the interpreter's path, if any."""

    def __init__(
        self,
        hardware: SimulatedHardware,
        flash: Path,
        port: Path,
        micropython: str | None,
        platform: str = "rp2",
    ) -> None:
        self.cable = Cable(port, hardware.seed)
        self.boots = 0
        self.heap_bytes = 0  # in use when the firmware was last idle; 0 under CPython
        self.bytes_lost = 0
        self._platform = platform
        self._uart_in, self._uart_out = Uart(), Uart()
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
        self._wake_s = hardware.now() + FIRST_BOOT_S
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
        self._step(self._receive(now_s), now_s)
        return now_s if self._uart_in.busy or self._uart_out.busy else self._wake_s

    def _receive(self, now_s: float) -> bytes:
        sent = self.cable.from_host()
        if self._platform != "esp32" or self._process is None:
            return sent
        self._send(b"", now_s)
        arrived = self._uart_in.carry(sent, now_s)
        room = ESP32_INPUT_BYTES - waiting_bytes(self._process.stdin)
        self.bytes_lost += max(0, len(arrived) - room)
        return arrived[:room]

    def _send(self, printed: bytes, now_s: float) -> None:
        if self._platform == "esp32":
            printed = self._uart_out.carry(printed, now_s)
        if printed:
            self.cable.to_host(printed)

    def _step(self, arrived: bytes, now_s: float) -> None:
        due = now_s >= self._wake_s - 1e-9
        if self._process is None:
            if due:
                self.boots += 1
                self._process = Process(self._command, self._flash, self._chip_arguments())
                self._serve(self._process, now_s)
            return
        interrupted = self._interruptible and CTRL_C in arrived
        if interrupted:
            arrived = arrived.rpartition(CTRL_C)[2]  # Ctrl-C also empties the input buffer
        if arrived:
            self._process.type(arrived)
        if due or interrupted or (arrived and self._wakes_on_input):
            slept_us = round((now_s - self._asleep_s) * 1e6)
            port_full = self._platform == "rp2" and self.cable.full
            self._process.reply(~slept_us if interrupted else slept_us, bytes([port_full]))
            self._serve(self._process, now_s)

    def _chip_arguments(self) -> list[str]:
        """The third byte of a .mpy file is 0 unless it holds machine code."""
        compiled = [path.read_bytes()[2] for path in self._flash.rglob("*.mpy")]
        return ["bytecode" if compiled and not any(compiled) else "machine-code", self._platform]

    def _serve(self, process: Process, now_s: float) -> None:
        """Answer its calls until it waits."""
        while (call := process.next_call()).what not in (calls.WAIT, calls.RESET):
            if call.what == calls.TRANSFER:
                process.reply(*self._transfer(call))
            else:
                process.reply(self._pin(call))
        self._send(process.printed(), now_s)
        if call.what == calls.RESET:
            self.reset()
        else:
            self._asleep_s, self._wake_s = now_s, now_s + call.a / 1e6
            self._wakes_on_input = bool(call.b & 1)
            self._interruptible = bool(call.b & 2)
            self.heap_bytes = call.c or self.heap_bytes

    def _transfer(self, call: Call) -> tuple[int, bytes]:
        bus = self._by_pins.get(call.a)
        if bus is None:
            return calls.NO_ANSWER, b""
        try:
            return len(call.data), bus.transfer(call.b, call.data, call.c)
        except Nack as nack:
            return calls.NO_ANSWER if nack.after_bytes is None else nack.after_bytes, b""
        except Jam:
            return calls.JAMMED, b""

    def _pin(self, call: Call) -> int:
        """A pin with nothing on it reads as its pull-up leaves it."""
        wiring, pins, pin = self._wiring, self._hardware.pins, call.a
        if call.what == calls.PERIOD:
            return pins.period_ns() if pin == wiring.loopback_pin else 0
        if call.what == calls.READ_ADC:
            pack_mv = pins.battery_mv() or 1000 * self._hardware.world.pack.volts
            return round(pack_mv / wiring.battery_divider * (pin == wiring.battery_pin))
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

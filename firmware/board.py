"""The board's 50 Hz loop: listen until the tick is due, tick the spine, report."""

import gc
import json
import select
import sys
from binascii import unhexlify
from time import ticks_add, ticks_diff, ticks_us  # type: ignore[attr-defined]

import machine
from micropython import kbd_intr  # type: ignore[attr-defined]

from firmware import codes, wire
from firmware.peripherals import BoardPins, open_buses
from firmware.server import Server
from firmware.spine import Spine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TICK_US = 20_000
WATCHDOG_MS = 2000  # longer than the 500 ms for which a USB write can block
COLLECT_TICKS = 10  # garbage is collected just after a tick, where there is time for it
CONSOLE_AFTER_TICKS = 100
CTRL_C = 3


class Board:
    def __init__(self, settings_file: str) -> None:
        with open(settings_file) as file:
            flashed = json.load(file)
        wiring = flashed["spine"]["board"]
        servo_i2c, imu_i2c = open_buses(wiring)
        self._spine = Spine(flashed["spine"], servo_i2c, imu_i2c, BoardPins(wiring))
        version = ".".join([str(part) for part in sys.implementation.version[:3]])
        description = f"{flashed['build']} on {sys.implementation.name} {version}"
        self._server = Server(self._spine, unhexlify(flashed["crc"]), description)
        self._reader = wire.Reader()
        self._byte = bytearray(1)
        self._poller: Any = select.poll()
        self._poller.register(sys.stdin, select.POLLIN)
        self._watchdog = None
        self._unheard_ticks = CONSOLE_AFTER_TICKS
        self._ticks = 0

    def run(self) -> None:
        """Returns to the console only when asked to, and never with a servo pulsing."""
        try:
            due_us = ticks_us()
            while not self._server.quit:
                self._tick()
                due_us = ticks_add(due_us, TICK_US)
                if ticks_diff(due_us, ticks_us()) < 0:
                    due_us = ticks_add(ticks_us(), TICK_US // 2)  # catching up would rush the path
                self._listen(due_us)
        finally:
            # The PCA9685 holds through a reset, and nothing else disarms the watchdog.
            if self._watchdog is not None or self._server.pulsing():
                machine.reset()
            kbd_intr(CTRL_C)

    def _tick(self) -> None:
        server = self._server
        self._spine.tick()
        status = server.status(ticks_diff(ticks_us(), server.heard_us))
        if status:
            sys.stdout.buffer.write(status)
        self._guard()
        self._ticks = (self._ticks + 1) % COLLECT_TICKS
        if not self._ticks:
            gc.collect()

    def _guard(self) -> None:
        """Arm the watchdog once on the pole, and heed Ctrl-C only when idle: noise can send one."""
        pulsing = self._server.pulsing()
        if self._watchdog is not None:
            self._watchdog.feed()
        elif pulsing and self._spine.motion.mode == codes.ON_POLE:
            self._watchdog = machine.WDT(timeout=WATCHDOG_MS)
            self._server.watchdog_armed = True
        self._unheard_ticks = min(self._unheard_ticks + 1, CONSOLE_AFTER_TICKS)
        idle = not pulsing and self._unheard_ticks == CONSOLE_AFTER_TICKS
        kbd_intr(CTRL_C if idle else -1)

    def _listen(self, due_us: int) -> None:
        """One byte at a time, because a longer read would block until it was full."""
        # Looked up once, since each lookup costs a microcontroller microseconds for every byte.
        poll, feed, byte = self._poller.ipoll, self._reader.feed, self._byte
        read = sys.stdin.buffer.readinto  # type: ignore[union-attr]
        while (left_us := ticks_diff(due_us, ticks_us())) > 0:
            for _ in poll(left_us // 1000):
                read(byte)
                if payload := feed(byte[0]):
                    self._unheard_ticks = 0
                    if answer := self._server.handle(payload, ticks_us()):
                        sys.stdout.buffer.write(answer)
                    if self._server.quit:
                        return

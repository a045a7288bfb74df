"""The doctor's checks of the Raspberry Pi itself."""

import os
import subprocess
import time
import timeit
from pathlib import Path

import numpy as np

from runtime.doctor.chips import Check, Verdict, judged

FAST_HZ = 400_000
UNDERVOLTAGE_NOW, UNDERVOLTAGE_SINCE_BOOT = 1 << 0, 1 << 16
# The times in the manual are from a computer on which `_sample_of_work` takes this long.
REFERENCE_S = 0.0025
# Simulated climbs were sound with the computer this many times slower.
SLOWEST_FOR_FAST_PACE, SLOWEST_FOR_PAPER_PACE = 6, 13
LEAST_MEMORY_MB = 512  # the service by camera, and what Raspberry Pi OS Lite takes
LARGER_PI = "Use a Pi 4 or 5."


def speed_check() -> Check:
    """It counts the processor's time alone, so other programs do not sway it."""
    work_s = min(timeit.repeat(_sample_of_work, timer=time.thread_time, number=1))
    slowness = work_s / REFERENCE_S
    if slowness <= SLOWEST_FOR_FAST_PACE:
        verdict, pace, fix = Verdict.OK, "either pace", ""
    elif slowness <= SLOWEST_FOR_PAPER_PACE:
        verdict, pace = Verdict.WARN, "only the paper pace"
        fix = f"It is too slow for --pace fast, and for climbs by camera. {LARGER_PI}"
    else:
        verdict, pace, fix = Verdict.FAIL, "neither pace", LARGER_PI
    expected = f"under {SLOWEST_FOR_FAST_PACE * REFERENCE_S * 1e3:.0f} ms"
    found = f"{work_s * 1e3:.1f} ms, so it keeps {pace}"
    return Check("computer's speed", verdict, expected, found, fix)


def _sample_of_work() -> None:
    """Python and small arrays, as in a tick."""
    angles = np.linspace(0, 1, 5)
    for _ in range(500):
        points = np.stack([np.cos(angles), np.sin(angles)])
        sum(abs(value) for value in points.cumsum(axis=1).ravel().tolist())


def memory_check() -> Check:
    total_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20
    fix = f"It would swap in a climb, and stall. {LARGER_PI}"
    enough = total_mb >= LEAST_MEMORY_MB
    return judged("memory", enough, f"{LEAST_MEMORY_MB} MB or more", f"{total_mb} MB", fix)


def bus_speed_check(bus: int, sysfs: Path = Path("/sys")) -> Check:
    """At the default 100 kHz the chips' traffic takes 11 ms of every 20 ms tick."""
    try:
        setting = (sysfs / f"bus/i2c/devices/i2c-{bus}/of_node/clock-frequency").read_bytes()
    except OSError:
        return Check("bus speed", Verdict.SKIP, "400 kHz", "this computer does not say")
    hertz = int.from_bytes(setting, "big")
    fix = "Run pcrobot deploy, or put dtparam=i2c_arm_baudrate=400000 in config.txt; then reboot."
    return judged("bus speed", hertz == FAST_HZ, "400 kHz", f"{hertz / 1e3:g} kHz", fix)


def supply_check() -> Check:
    name, expected = "Pi supply", "no undervoltage"
    command = ["vcgencmd", "get_throttled"]
    try:
        reply = subprocess.check_output(command, text=True, timeout=1)
        flags = int(reply.partition("=")[2], 16)
    except (OSError, ValueError, subprocess.SubprocessError):
        return Check(name, Verdict.SKIP, expected, "no answer from vcgencmd")
    fix = "Give the Pi its own 5 V, 3 A regulator, apart from the servos' supply."
    if flags & UNDERVOLTAGE_NOW:
        return Check(name, Verdict.FAIL, expected, "undervoltage now", fix)
    if flags & UNDERVOLTAGE_SINCE_BOOT:
        return Check(name, Verdict.WARN, expected, "undervoltage since it started", fix)
    return Check(name, Verdict.OK, expected, expected)

"""Calibrate the IMUs and the PCA9685's clock."""

from collections.abc import Sequence

import numpy as np

from bringup.bench import Bench, Rest, imu_troubles
from bringup.findings import Finding, Refusal
from bringup.station import Station
from config.calibration import Calibration, ImuCalibration
from config.physics import GRAVITY
from config.robot import BODIES
from config.wiring import ALL_CALL_ADDRESS
from controller.links.counts import oscillator_hz
from controller.links.messages import Order
from drivers.portable.pca9685 import NOMINAL_CLOCK_HZ
from planning.motion import Array

SETTLE_S, AVERAGE_S, PATIENCE_S = 0.2, 1.0, 60.0
TRIES = 3
PLAUSIBLE_PULSE_HZ = (40.0, 60.0)  # oscillators of 23 to 28 MHz have been reported
# Which way is up, in g1's axes, and how to say so. g1's battery is on its +v side.
POSES = {
    "lay it on the table with the battery on top": (0, 1, 0),
    "roll it over, with the battery underneath": (0, -1, 0),
    "lay it with g1 to your right and the battery away from you": (0, 0, 1),
    "roll it over, with g1 to your right and the battery toward you": (0, 0, -1),
    "stand it against a wall with g1 at the top": (1, 0, 0),
    "stand it against the wall with g1 at the bottom": (-1, 0, 0),
}
# With the chain straight, every other body points the opposite way to g1.
_FROM_G1 = np.array([(1, 1, 1), *[(-1, -1, 1)] * 4])
NEAR_POSE_G = 0.55  # the next pose is 1.4 away, and a poor chip's offset 0.4
WORST_MISFIT_G = 0.04  # about 2 degrees of error in a pose
WORST_RESPONSE_ERROR = 0.15


def require_imus(bench: Bench) -> None:
    troubles = imu_troubles(bench.watch(2 * SETTLE_S))
    if len(troubles) == len(BODIES):
        addresses = bench.link.survey().addresses
        if bench.robot.wiring.mux_address not in addresses and ALL_CALL_ADDRESS in addresses:
            problem = "the mux is at 0x70, where the PCA9685 also answers"
            raise Refusal([Finding("mux-clash", (), problem, "pcrobot doctor says how to move it")])
    if troubles:
        problem = ", and ".join(f"the IMU on {body} {what}" for body, what in troubles.items())
        fix = "this needs all five, so check the wiring with pcrobot doctor"
        raise Refusal([Finding("imu-dead", tuple(troubles), problem, fix)])


def calibrate_imus(station: Station) -> Calibration:
    bench, operator = station.bench, station.operator
    require_imus(bench)
    bench.use(bench.calibration.without("imus"))
    if any(bench.status.counts):
        operator.do("Support the robot: its servos may go limp.")
        bench.order(Order.RELEASE)
    operator.do(
        "Tie the robot to a straight edge, with all five bodies in line.",
        lambda hands: hands.tie_straight(),
    )
    rests = []
    for number, (words, up) in enumerate(POSES.items(), 1):
        instruction = f"Pose {number} of {len(POSES)}: {words}, and let go."
        rests.append(_hold_pose(station, instruction, up))
        operator.show_progress("Calibrating the IMUs", number / len(POSES))
    measured = Calibration(imus=fit_imus(rests))
    station.save(measured)
    operator.tell("Untie the robot.")
    if operator.hands:
        operator.hands.lay_flat()
    return measured


def _hold_pose(station: Station, instruction: str, up: Sequence[int]) -> Rest:
    """With --yes nobody presses Enter, so it waits for the pose to appear."""
    bench, operator = station.bench, station.operator
    for _ in range(TRIES):
        operator.do(instruction, lambda hands: hands.hold_with(up))
        bench.watch(SETTLE_S)
        deadline_s = bench.now() + PATIENCE_S * operator.absent
        while wrong := astray(rest := bench.rest(AVERAGE_S, PATIENCE_S / 2), up):
            if bench.now() >= deadline_s:
                break
        else:
            return rest
        if len(wrong) < len(BODIES) and not operator.absent:
            break
        operator.tell("The IMUs show another pose.")
    problem = f"the IMUs on {', '.join(wrong)} do not show that pose, so nothing was saved"
    fix = (
        "fix each with its x along its body's u axis and its z along the joints, and run pcrobot "
        "servo test to find any that are swapped"
    )
    raise Refusal([Finding("imu-mounting", tuple(wrong), problem, fix)])


def calibrate_clock(station: Station, pulse_hz: float | None = None) -> Calibration | None:
    """From a meter's reading, or else the loop-back wire. None if no pulses come back on it."""
    period_s = 1 / pulse_hz if pulse_hz else station.bench.link.pulse_period_s()
    low, high = PLAUSIBLE_PULSE_HZ
    if period_s is None or not low <= 1 / period_s <= high:
        return None
    measured = with_clock(station.bench.calibration, oscillator_hz(period_s))
    station.save(measured)
    return measured


def with_clock(calibration: Calibration, clock_hz: float) -> Calibration:
    """Pulses measured by the old clock, restated by this one, so that no servo's counts change."""
    scale = (calibration.clock_hz or NOMINAL_CLOCK_HZ) / clock_hz
    entries = calibration.model_dump(include={"joints", "jaws"})
    for entry in [*entries["joints"].values(), *entries["jaws"].values()]:
        for key in entry.keys() & {"centre_us", "us_per_deg", "open_us", "closed_us"}:
            entry[key] *= scale
    return Calibration(clock_hz=clock_hz, **entries)


def astray(rest: Rest, up: Sequence[int]) -> list[str]:
    """The bodies whose uncalibrated IMUs do not show this pose."""
    errors = np.linalg.norm(rest.accel / GRAVITY - _FROM_G1 * up, axis=1)
    return [name for name, error in zip(BODIES, errors, strict=True) if error > NEAR_POSE_G]


def fit_imus(rests: Sequence[Rest]) -> dict[str, ImuCalibration]:
    """From uncalibrated readings in each of POSES."""
    readings = np.array([rest.accel for rest in rests]) / GRAVITY
    biases = np.degrees(np.mean([rest.gyro for rest in rests], axis=0))
    ups = np.array(list(POSES.values()))
    return {
        name: _fit(name, ups * _FROM_G1[body], readings[:, body], biases[body])
        for body, name in enumerate(BODIES)
    }


def _fit(name: str, ups: Array, readings: Array, gyro_bias: Array) -> ImuCalibration:
    """A reading is response @ up + offset."""
    response = (ups.T @ readings / 2).T
    # A tilted pose leaks into the other axes but hardly changes the one that points up, so each
    # offset comes from its own two poses.
    offset = (abs(ups) * readings).sum(axis=0) / 2
    misfit = abs(ups @ response.T + offset - readings).max()
    if misfit > WORST_MISFIT_G or abs(response - np.eye(3)).max() > WORST_RESPONSE_ERROR:
        problem = f"the six poses do not agree for the IMU on {name}, so nothing was saved"
        fix = "check that it sits square and tight, the table is level and the robot stays straight"
        raise Refusal([Finding("imu-poses", (name,), problem, fix)])
    gain = np.diag(response)
    return ImuCalibration(
        accel_offset_g=offset.tolist(),
        accel_gain=gain.tolist(),
        gyro_bias_deg_s=gyro_bias.tolist(),
        accel_axes=np.linalg.inv(response / gain[:, None]).tolist(),
    )

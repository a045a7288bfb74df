"""The named checks that must pass before anything moves. None of them has a side effect."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from config.calibration import Calibration
from config.pole import Section
from config.robot import BODIES, GRIPPERS, JOINTS
from config.tuning.control import Arming, Estimation, Landing, Reserves
from controller.budget import Budget
from controller.estimate import Estimator
from controller.links.messages import SpineMode, Status
from planning.model import RobotModel


@dataclass(frozen=True)
class Failure:
    check: str
    advice: str
    disabling: bool = False  # the robot could not move at all, even to come down

    def __str__(self) -> str:
        return f"pre-arm check '{self.check}' failed: {self.advice}"


BUTTON_PRESSED = Failure("hold button", "it is pressed; release it", disabling=True)


def check_calibration(calibration: Calibration) -> Iterator[Failure]:
    for command, names, done in (
        ("imu", BODIES, calibration.imus),
        ("servos", JOINTS, calibration.joints),
        ("servos", GRIPPERS, calibration.jaws),
    ):
        if missing := [name for name in names if name not in done]:
            advice = f"none for {', '.join(missing)}; run pcrobot calibrate {command}"
            yield Failure("calibration", advice, disabling=True)


def check_spine(status: Status, commanded: tuple[float, ...], resuming: bool) -> Iterator[Failure]:
    closed = [jaw >= Arming.JAW_CLOSED for jaw in commanded[len(JOINTS) :]]
    if not status.pwm_ok:
        advice = "the PCA9685 is not answering; run pcrobot doctor"
        yield Failure("servo driver", advice, disabling=True)
    elif status.mode != SpineMode.ON_POLE or not all(status.counts):
        advice = "the robot is not holding a pole; run pcrobot mount"
        yield Failure("mounted", advice, disabling=True)
    elif not (any(closed) if resuming else all(closed)):
        advice = "a gripper is open; run pcrobot climb --resume, or pcrobot down"
        yield Failure("mounted", advice, disabling=True)
    if status.button:
        yield BUTTON_PRESSED


def check_imus(lost: list[str], can_spare_one: bool) -> Iterator[Failure]:
    """It can if it is already up the pole, or if the one is outvoted. Silence is a loose plug."""
    if len(lost) > can_spare_one:
        yield Failure("IMUs", f"{', and '.join(lost)}; run pcrobot doctor", disabling=True)


def farthest_off(model: RobotModel) -> float:
    """How far a sound joint may be from where it is sent, with both grippers closed."""
    return Arming.DISAGREEMENT_RAD + max(joint.stall_sag for joint in model.joints)


def steepest_deg(model: RobotModel, section: Section, lean: float) -> float:
    """Each grip lets the robot turn a little. On top of a round pole, that makes it turn more."""
    per_mm = float(np.interp(model.grip.rated.slide * model.robot.heel_m, *Arming.ROLLING))
    rolling_deg = round(per_mm * section.depth_mm, 1) if section.is_round and lean < 0 else math.inf
    return min(Arming.STEEPEST_DEG[0], rolling_deg)


def check_pose(
    estimator: Estimator, commanded: tuple[float, ...], resuming: bool
) -> Iterator[Failure]:
    for name, measured, wanted in zip(JOINTS, estimator.angles, commanded, strict=False):
        if abs(measured - wanted) > farthest_off(estimator.model):
            sent, found = np.degrees([wanted, measured])
            off = f"{name} is sent to {sent:.0f} degrees but the IMUs put it at {found:.0f}"
            yield Failure("joint angles", f"{off}; take the robot off and run pcrobot servo test")
    lean = math.remainder(estimator.pole.lean, math.tau)
    steepest = steepest_deg(estimator.model, estimator.model.grip.section, lean)
    if abs(lean) > math.radians(steepest) + Estimation.LEAN_STEP_RAD / 2:  # the error in measuring
        leans = f"the pole leans {abs(math.degrees(lean)):.0f} degrees"
        yield Failure("upright", f"{leans}, and on this side of it {steepest:.0f} is the most")
    if estimator.swinging:
        return
    other = 1 - estimator.holder
    place, out, _ = estimator.free_grip()
    tilts = np.abs([estimator.tilt(0), estimator.tilt(1)])
    if tilts.max() > Landing.REACH[2] or abs(out) > Landing.REACH[1]:
        yield Failure("seated", "the grippers are not square on the pole; run pcrobot mount again")
    elif not resuming and abs(place - estimator.stance[other]) > Landing.REACH[0]:
        found = f"{GRIPPERS[other]} is at {place * 1e3:.0f} mm"
        given = f"the scenario starts it at {estimator.stance[other] * 1e3:.0f} mm"
        yield Failure("start", f"{found}, but {given}; correct [start], or mount it again")


def check_reserve(budget: Budget, way_up_s: float, way_down_s: float) -> Iterator[Failure]:
    needed_s = way_up_s + Reserves.WAY_DOWN * way_down_s
    if budget.misread_v is not None:
        advice = "check the divider's wiring, and wiring.board.battery_divider"
        yield Failure("battery", f"it reads {budget.misread_v:.1f} V, as no pack can; {advice}")
    elif budget.battery_s < needed_s:
        yield Failure(
            "battery",
            f"the climb and a reserve for the way down need {needed_s / 60:.0f} min, but "
            f"{max(0, budget.battery_s) / 60:.0f} min are left; climb less far, use --pace fast, "
            "or charge the pack and say so with pcrobot mount --fresh-pack",
        )


def check_heat(budget: Budget, first_moves_s: float) -> Iterator[Failure]:
    """Jaws never cool on the pole, so waiting there would not help."""
    if budget.cooling_s > 0 and budget.jaws_s(first_moves_s) < first_moves_s:
        used = f"the jaw servos have used {max(budget.heat):.0%} of the heat that they can take"
        rest = f"let them cool for {math.ceil(budget.cooling_s / 60)} min"
        yield Failure("jaw heat", f"{used}; run pcrobot unmount, and {rest}")


def waived_for_descent(failures: list[Failure], tell: Callable[[str], None]) -> list[Failure]:
    """The failures that still stand. No check meant for setting off may keep a robot up."""
    if disabling := [failure for failure in failures if failure.disabling]:
        return disabling
    for failure in failures:
        tell(f"coming down although the check '{failure.check}' failed")
    return []

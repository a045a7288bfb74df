"""What `pcrobot setup` and `pcrobot.setup` share."""

from typing import Any

from bringup.setup import MEASURED, STEPS, SetupReport, Step, run_setup
from config.origins import jaw_misfit
from pcrobot.bench.context import BenchContext


def set_up(context: BenchContext, again: bool, offcut_is_named: bool) -> SetupReport:
    def starting(number: int, step: Step) -> None:
        bar = "#" * (number - 1) + "-" * (len(STEPS) - number + 1)
        context.operator.tell(f"\n[{bar}] Step {number} of {len(STEPS)}: {step.title}")

    if again:
        context.station.forget(*MEASURED)
    robot, calibration = context.bench.robot, context.bench.calibration
    if offcut_is_named and jaw_misfit(robot, robot.gripper.offcut, calibration):
        context.station.forget("jaws")
    return run_setup(context.station, starting)


def as_json(context: BenchContext, report: SetupReport) -> dict[str, Any]:
    return report.as_json() | {"saved_to": str(context.session.store.path)}

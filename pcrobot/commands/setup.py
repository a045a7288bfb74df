"""pcrobot setup"""

from pathlib import Path
from typing import Annotated

import typer

from config.errors import InputError
from pcrobot import options
from pcrobot.bench.flags import SessionFlags, with_session_flags
from pcrobot.output import Exit, messages, print_json

app = typer.Typer()


@app.command()
@with_session_flags
def setup(
    flags: SessionFlags,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw measured against fitted motion.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Forget what was measured, and start afresh.")
    ] = False,
    pole_size: options.OffcutSize = None,
) -> None:
    """Take a wired robot through every bench step. Run it again to carry on where it stopped.

    Example: pcrobot setup --sim --fault uncalibrated --plot setup.png
    """
    from bringup.setup import MEASURED, STEPS, Step, run_setup
    from config.origins import jaw_misfit
    from pcrobot.bench.context import bench_context
    from pcrobot.bench.results import print_setup
    from reports.bench import plot_fits
    from reports.figures import check_plot

    if flags.yes and not flags.sim:
        raise InputError("Someone has to read the scale and watch the jaws; leave out --yes.")
    if plot:
        check_plot(plot)

    def starting(number: int, step: Step) -> None:
        bar = "#" * (number - 1) + "-" * (len(STEPS) - number + 1)
        context.operator.tell(f"\n[{bar}] Step {number} of {len(STEPS)}: {step.title}")

    with bench_context(flags, pole_size) as context:
        if again:
            context.station.forget(*MEASURED)
        robot, calibration = context.bench.robot, context.bench.calibration
        if pole_size and jaw_misfit(robot, robot.gripper.offcut, calibration):
            context.station.forget("jaws")
        report = run_setup(context.station, starting)
    if flags.json:
        print_json(report.as_json() | {"saved_to": str(context.session.store.path)})
    else:
        print_setup(report)
    if plot and report.fits:
        plot_fits(report.fits, plot)
    elif plot:
        messages.print(f"{plot} was not drawn, as the joints were not measured this time.")
    raise typer.Exit(Exit.DONE if report.ok else Exit.FAILED)

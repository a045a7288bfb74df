from pathlib import Path

import typer

from config.errors import InputError
from pcrobot import options
from pcrobot.bench.flags import SessionFlags
from pcrobot.options import switch, takes
from pcrobot.output import Exit, messages, show


def setup(
    flags: SessionFlags,
    plot: Path | None = takes("FILE", "Draw measured against fitted motion."),
    again: bool = switch("--again", "Forget what was measured, and start afresh."),
    pole_size: options.OffcutSize = None,
) -> None:
    """Take a wired robot through every bench step. Run it again to carry on where it stopped.

    Example: pcrobot setup --sim --fault uncalibrated --plot setup.png
    """
    from bringup.setup import run_setup
    from pcrobot.bench.context import bench_context
    from reports.bench import describe_setup, plot_fits
    from reports.figures import check_plot

    if flags.yes and not flags.sim:
        raise InputError("Someone has to read the scale and watch the jaws; leave out --yes.")
    if plot:
        check_plot(plot)
    with bench_context(flags, pole_size) as context:
        report = run_setup(context.station, again, bool(pole_size))
    show(flags.json, report.as_json(), describe_setup(report))
    if plot and report.fits:
        plot_fits(report.fits, plot)
    elif plot:
        messages.print(f"{plot} was not drawn, as the joints were not measured this time.")
    raise typer.Exit(Exit.DONE if report.ok else Exit.FAILED)

from dataclasses import asdict
from pathlib import Path

import typer

from pcrobot import options
from pcrobot.output import Exit, show


def replay(
    log: Path = typer.Argument(help="A flight log.", show_default=False),
    report: options.ReportFile = None,
    json: options.Json = False,
) -> None:
    """Feed a log's sensor data through the controller, and say where its commands differ.

    It touches no hardware. The exit status is 1 if any command differs.

    Example: pcrobot replay climb.mcap --report climb.html
    """
    from config.saving import Kind, check_output
    from runtime.log.reader import FlightLog
    from runtime.replay import replay as run_replay

    flight = FlightLog(log)
    if report:
        check_output(report, Kind.REPORT)
    found = run_replay(flight)
    if report:
        from reports.flight.page import write_report

        write_report(report, log, replay=found)
    lines = [found.verdict]
    lines += [f"{each.time_s:7.2f} s  {each.phase:<8} {each.what}" for each in found.differences]
    if found.complete:
        lines.append(f"The flight ended as {found.outcome}: {found.reason}.")
    else:
        lines.append(f"The log is cut off or damaged after {found.duration_s:.2f} s.")
    show(json, {"identical": not found.differing_ticks, **asdict(found)}, lines)
    raise typer.Exit(Exit.FAILED if found.differing_ticks else Exit.DONE)

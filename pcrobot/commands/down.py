from dataclasses import replace

import typer

from pcrobot.bench.flags import FlightFlags
from pcrobot.options import switch
from pcrobot.output import Exit, messages, show
from runtime.signals import outlive_terminal


def down(
    flags: FlightFlags,
    context: typer.Context,
    when_needed: bool = switch(
        "--when-needed", "First wait until the jaws or the battery require it."
    ),
) -> None:
    """Bring the robot back from where its last climb left it, by that climb's map.

    It uses no camera. The pace is that climb's, unless you give one.

    Example: pcrobot down --sim --world robot.json
    """
    outlive_terminal()

    from pcrobot.flying import amended, conclude, fly_and_report
    from pcrobot.through_service import fly_if_served
    from runtime import keeper
    from runtime.lock import kept_folder
    from runtime.result import ClimbResult
    from runtime.resuming import Earlier
    from runtime.signals import StopRequest
    from runtime.status import in_words, status_of

    fly_if_served(flags, context, {"do": "down"})
    folder, stop = kept_folder(flags.sim, flags.world), StopRequest()

    def come_down() -> ClimbResult:
        earlier = Earlier.find(flags.sim, flags.world)
        flight = amended(replace(earlier.descent, when_needed=when_needed), flags, context)
        return fly_and_report(flight, flags.report, earlier, stop)

    if not when_needed:
        conclude(come_down(), flags)
    messages.print("Watching the robot until it must come down, or is unmounted. Ctrl-C ends that.")
    result = keeper.keep(folder, come_down, stop, messages.print)
    if result and not (flags.sim or stop.reason):
        keeper.appoint(folder)  # its jaws are still closed
    if result:
        conclude(result, flags)
    reason = stop.reason or "no descent was due"
    ending = {"outcome": "held" if stop.reason else "reached", "reason": reason}
    show(flags.json, ending, [f"Nothing has moved: {reason}.", in_words(status_of(folder))])
    raise typer.Exit(Exit.HELD if stop.reason else Exit.DONE)

import os
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from config.errors import HardwareError, InputError
from pcrobot import options
from pcrobot.output import Exit, messages, show

if TYPE_CHECKING:
    from runtime.campaign.results import Run
    from runtime.campaign.runs import Runner

MOST_RUNS = 10_000


def campaign(
    runs: Annotated[int, typer.Option(min=1, max=MOST_RUNS, help="How many climbs.")] = 100,
    first: Annotated[
        int, typer.Option(min=1, max=MOST_RUNS, metavar="RUN", help="The first one's number.")
    ] = 1,
    seed: options.Seed = 0,
    pace: Annotated[
        options.PaceName | None, typer.Option(case_sensitive=False, help="Both unless set.")
    ] = None,
    material: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of the poles; all unless set.")
    ] = None,
    camera_every: Annotated[
        int, typer.Option(min=0, metavar="N", help="Fly every Nth run by camera; 0 for none.")
    ] = 10,
    builds: Annotated[
        bool, typer.Option("--builds", help="Draw ordinary hobby builds, and set each one up.")
    ] = False,
    runs_per_build: Annotated[
        int, typer.Option(min=1, metavar="N", help="Fly each build N times, to save set-ups.")
    ] = 1,
    shrink: Annotated[
        bool, typer.Option("--shrink", help="Simplify each failure for as long as it still fails.")
    ] = False,
    only: Annotated[
        int | None, typer.Option(min=1, metavar="RUN", help="Repeat one run, showing its events.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --only, keep its flight log.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep its results and set-ups here.")
    ] = None,
    cores: Annotated[
        int | None, typer.Option(min=1, max=256, help="How many to use; all unless set.")
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Start afresh, where an interrupted one would resume.")
    ] = False,
    retry: Annotated[
        bool, typer.Option("--retry", help="Fly again the runs that failed last time.")
    ] = False,
    robot_file: options.RobotFile = None,
    json: options.Json = False,
) -> None:
    """Fly many random simulated climbs, half of them with a fault or two, and count how they end.

    If it is interrupted, the same command resumes it.

    Example: pcrobot campaign --runs 100 --seed 1 --builds
    """
    from config.materials import material_name
    from config.robot import load_robot

    robot = load_robot(robot_file)
    material = None if material is None else material_name(material)
    if log and not only:
        raise InputError("--log keeps the log of one run; add --only RUN.")
    if find_spec("mujoco") is None:
        raise HardwareError("A campaign needs mujoco; install pcrobot with its `sim` extra.")

    from config.saving import Kind, check_output
    from pcrobot.bench.rehearsal import mount
    from pcrobot.progress import live_display
    from planning.problem import Pace
    from reports.campaign import describe_tally, tally
    from runtime.campaign.folder import CampaignFolder
    from runtime.campaign.runs import Runner
    from runtime.campaign.trials import Campaign

    paced = Pace(pace) if pace else None
    chosen = Campaign(robot, seed, paced, material, camera_every, builds, runs_per_build)
    if material not in (None, *chosen.materials):
        raise InputError(f"--material is {material!r}; use one of {', '.join(chosen.materials)}.")
    if log:
        check_output(log, Kind.LOG)
    robot_file = robot_file and robot_file.resolve()
    kept = CampaignFolder.of(chosen, folder)
    runner = Runner(chosen, kept, mount, robot_file, shrink)
    if only:
        with live_display() as display:
            flown = [runner.fly(only, [display], log)]
    else:
        numbers = range(first, first + runs)
        flown = _fly_all(runner, numbers, cores or os.cpu_count() or 1, restart, retry)
        if not folder and kept.load().keys() == set(numbers):
            kept.forget_results()

    given = {
        "--seed": seed,
        "--pace": pace,
        "--material": material,
        "--camera-every": camera_every,
        "--runs-per-build": runs_per_build if runs_per_build > 1 else None,
        "--folder": folder and kept.path,
        "--robot": robot_file,
    }
    words = ["pcrobot", "campaign", *["--builds"] * builds]
    words += [str(word) for flag in given.items() if flag[1] is not None for word in flag]
    counts = tally(flown, lambda number: shlex.join([*words, "--only", str(number)]))
    show(json, counts, describe_tally(counts))
    if counts["failures"]:
        raise typer.Exit(Exit.CRASHED if counts["crashes"] else Exit.FAILED)


def _fly_all(
    runner: "Runner", numbers: range, cores: int, restart: bool, retry: bool
) -> list["Run"]:
    from rich.progress import MofNCompleteColumn, Progress

    if restart:
        runner.folder.forget_results()
    done = {
        number: run
        for number, run in runner.folder.load().items()
        if number in numbers and not (retry and run.failure)
    }
    if done:
        messages.print(f"Resuming: {len(done)} of {len(numbers)} runs are done.")
    left = [number for number in numbers if number not in done]
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    try:
        with Progress(*columns, console=messages, transient=True) as bar:
            task = bar.add_task("Climbing", total=len(numbers), completed=len(done))
            for run in runner.fly_all(left, cores):
                done[run.number] = run
                runner.folder.add(run)
                bar.advance(task)
    except KeyboardInterrupt:
        messages.print(f"Stopped after {len(done)} runs. The same command resumes.")
        raise typer.Exit(Exit.HELD) from None
    return list(done.values())

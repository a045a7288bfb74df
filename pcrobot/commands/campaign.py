import os
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from config.errors import HardwareError, InputError
from pcrobot import options
from pcrobot.options import switch, takes
from pcrobot.output import Exit, messages, show

if TYPE_CHECKING:
    from runtime.campaign.results import Run
    from runtime.campaign.runs import Runner

MOST_RUNS = 10_000


def campaign(
    runs: int = typer.Option(100, min=1, max=MOST_RUNS, help="How many climbs."),
    first: int = takes("RUN", "The first one's number.", default=1, min=1, max=MOST_RUNS),
    seed: options.Seed = 0,
    pace: options.PaceName | None = typer.Option(
        None, case_sensitive=False, help="Both unless set."
    ),
    material: str | None = takes("NAME", "Of the poles; all unless set."),
    camera_every: int = takes("N", "Fly every Nth run by camera; 0 for none.", default=10, min=0),
    builds: bool = switch("--builds", "Draw ordinary hobby builds, and set each one up."),
    runs_per_build: int = takes("N", "Fly each build N times, to save set-ups.", default=1, min=1),
    shrink: bool = switch("--shrink", "Simplify each failure for as long as it still fails."),
    only: int | None = takes("RUN", "Repeat one run, showing its events.", min=1),
    log: Path | None = takes("FILE", "With --only, keep its flight log."),
    folder: Path | None = takes("DIR", "Keep its results and set-ups here."),
    cores: int | None = typer.Option(None, min=1, max=256, help="How many to use; all unless set."),
    restart: bool = switch("--restart", "Start afresh, where an interrupted one would resume."),
    retry: bool = switch("--retry", "Fly again the runs that failed last time."),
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
        if restart:
            kept.forget_results()
        flown = _fly_all(runner, numbers, cores or os.cpu_count() or 1, retry)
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
    for flag, value in given.items():
        words += [] if value is None else [flag, str(value)]
    counts = tally(flown, lambda number: shlex.join([*words, "--only", str(number)]))
    show(json, counts, describe_tally(counts))
    if counts["failures"]:
        raise typer.Exit(Exit.CRASHED if counts["crashes"] else Exit.FAILED)


def _fly_all(runner: "Runner", numbers: range, cores: int, retry: bool) -> list["Run"]:
    from rich.progress import MofNCompleteColumn, Progress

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

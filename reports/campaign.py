"""Count a campaign's results, for a program or for a person."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from reports.tables import Description, Result, titled_table
from runtime.campaign.results import Run

OUTCOMES = ("reached", "blocked", "held", "refused", "fell", "collided", "error")


def tally(runs: Iterable[Run], command_for: Callable[[int], str]) -> Result:
    runs = sorted(runs, key=lambda run: run.number)
    timed = [run for run in runs if not run.camera and run.link == "i2c" and run.computing_s]
    attempted = [run for run in runs if not run.fault and not run.refused_by_check]
    descents = [run for run in runs if run.was_to_come_down]
    margins = [run.grip_margin for run in runs if run.grip_margin is not None and not run.crashed]
    simulated_s = sum(run.duration_s for run in timed)
    computing_s = sum(run.computing_s for run in timed)

    def numbers(chosen: Callable[[Run], Any]) -> list[int]:
        return [run.number for run in runs if chosen(run)]

    return {
        "runs": len(runs),
        "outcomes": _count(runs),
        "fault_free": _count([run for run in runs if not run.fault]),
        "by_camera": _count([run for run in runs if run.camera]),
        "by_fault": _count_by(runs, lambda run: run.fault_kinds),
        "by_material": _count_by(runs, lambda run: [run.material]),
        "by_pace": _count_by(runs, lambda run: [run.pace]),
        "struck_in": dict(Counter(mode for run in runs for mode in run.struck_in)),
        "crashes": numbers(lambda run: run.crashed and not run.excuse),
        "beyond_software": numbers(lambda run: run.excuse),
        "refused_by_check": numbers(lambda run: run.refused_by_check),
        "fault_free_reached": _share_reached(attempted),
        "unpatched_reached": _share_reached([run for run in attempted if not run.patched]),
        "to_come_down": len(descents),
        "came_down": sum(not (run.fell or run.left_up) for run in descents),
        "stranded": numbers(lambda run: run.stranded),
        "left_up_jammed": numbers(lambda run: run.left_up and run.jammed),
        "on_one_gripper": numbers(lambda run: run.on_one_gripper),
        "unproved_releases": sum(run.unproved_releases for run in runs),
        "least_grip_margin": min(margins, default=None),
        "times_real_time": round(simulated_s / computing_s, 1) if timed else None,
        "failures": [
            _told(run) | {"failure": run.failure, "command": command_for(run.number)}
            for run in runs
            if run.failure
        ],
        "results": [_told(run) for run in runs],
    }


def describe_tally(counts: Result) -> Description:
    columns = ("runs", *OUTCOMES, "brought_down")
    rows = {
        "all": counts["outcomes"],
        "no fault": counts["fault_free"],
        "by camera": counts["by_camera"],
    }
    rows |= counts["by_pace"] | counts["by_material"] | counts["by_fault"]
    cells = ([name, *(row[column] for column in columns)] for name, row in rows.items())
    yield titled_table("How the runs ended", ["", "runs", *OUTCOMES, "down"], cells)
    yield from _describe_totals(counts)
    for run in counts["failures"]:
        story = f"{run['outcome']}: {run['reason']}"
        if run["down"]:
            story += f"; coming down, {run['down']}: {run['down_reason']}"
        yield f"Run {run['number']} ({run['failure']}; {run['fault'] or 'no fault'}) {story}"
        for command in (run["command"], *(run["shrunk_commands"] or run["commands"])):
            yield f"  {command}"


def _describe_totals(counts: Result) -> Iterator[str]:
    lists = {
        "crashes": "Falls and collisions",
        "beyond_software": "Besides those, falls with no power to the servos",
        "stranded": "Left up the pole with six working servos",
        "left_up_jammed": "Left up the pole with a jam",
        "on_one_gripper": "Left on one gripper",
        "refused_by_check": "Refused by the check, on the ground",
    }
    for key, title in lists.items():
        which = f" (runs {', '.join(map(str, counts[key]))})" if counts[key] else ""
        yield f"{title}: {len(counts[key])}{which}."
    yield f"Of {counts['to_come_down']} that were to come down, {counts['came_down']} did."
    shares = {"fault_free_reached": "no fault", "unpatched_reached": "no fault and no patch"}
    for key, lacking in shares.items():
        if counts[key] is not None:
            yield f"Of those that set off with {lacking}, {counts[key]:.1%} reached the goal."
    yield f"Releases with the other grip unproved: {counts['unproved_releases']}."
    if counts["least_grip_margin"] is not None:
        yield f"The least grip margin without a crash was {counts['least_grip_margin']:.2f}."
    if speed := counts["times_real_time"]:
        yield f"Without the camera, each core simulated {speed} times real time."


def _share_reached(runs: Sequence[Run]) -> float | None:
    reached = sum(run.outcome == "reached" for run in runs)
    return round(reached / len(runs), 4) if runs else None


def _count_by(runs: Sequence[Run], labels: Callable[[Run], list[str]]) -> dict[str, dict[str, int]]:
    names = sorted({name for run in runs for name in labels(run)})
    return {name: _count([run for run in runs if name in labels(run)]) for name in names}


def _told(run: Run) -> Result:
    return asdict(run) | {"excuse": run.excuse}


def _count(runs: Sequence[Run]) -> dict[str, int]:
    outcomes = Counter(run.outcome for run in runs)
    return {
        "runs": len(runs),
        **{outcome: outcomes[outcome] for outcome in OUTCOMES},
        "brought_down": sum(run.down == "reached" for run in runs),
    }

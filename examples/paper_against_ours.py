"""Draw the paper's results beside ours: its Figure 24, its Table 13 and its three experiments.

The paper is Du et al., "The obstacle-surmounting analysis of a pole-climbing robot". Its figures
are of a real robot, and ours are simulated.
"""

import math

import matplotlib.pyplot as plt
import numpy as np

import pcrobot
from simulation.build import AS_DESIGNED
from simulation.servo_law import servo_laws
from simulation.world import World

# Table 13, at s2 and s3, which are the two ends of the middle link: the pull that slid it, in N.
POLES = {
    "square wood": pcrobot.make_pole("wood", section_mm=(27, 18)),
    "round wood": pcrobot.make_pole("wood", diameter_mm=25),
    "iron": pcrobot.make_pole("iron", diameter_mm=19),
}
SLID_AT_N = {
    ("square wood", "lower"): (24, 15.6),
    ("square wood", "upper"): (24.6, 32.5),
    ("round wood", "lower"): (24.2, 15.4),
    ("iron", "lower"): (19.1, 21.1),
    ("iron", "upper"): (5.6, 3.2),
}
# Flips of 8 s, until both grippers are past the block. The paper counts only the first gripper's.
PAPERS_FLIPS = {"paper-single-step": 1 + 1, "paper-multistep": 5 + 1, "paper-moving": 1 + 1}
FLIGHTS = {
    "its recipe and pace": {"strategy": "paper", "pace": "paper"},
    "our search, fast": {"strategy": "optimal", "pace": "fast"},
}


def largest_obstacles(axes: plt.Axes) -> None:
    ours = pcrobot.envelope(step_mm=40)
    for posture, heights in ours.height_mm.items():
        axes.plot(ours.width_mm, heights, "o-", label=f"ours, {posture}")
    axes.axhline(135, color="k", ls="--", label="the paper's tallest")
    axes.axvline(155, color="k", ls=":", label="the paper's widest")
    axes.set(title="Figure 24: what it can cross", xlabel="width, mm", ylabel="height, mm")


def sliding_pull_n(pole: pcrobot.Pole, holder: int) -> float:
    """Lock the joints, open the other gripper, and pull the middle link down ever harder.

    The API only flies climbs, so this works the simulator's physics directly.
    """
    robot, scenario = pcrobot.make_robot(), pcrobot.make_scenario(pole, 1500, start_mm=(600, 800))
    world, laws = World(robot, scenario, AS_DESIGNED), servo_laws(robot, AS_DESIGNED)
    pulses = world.holding_pulses_us()
    pulses[5 - holder] = laws[5 - holder].pulse_us(math.radians(-30))
    for joint in ("j0", "j1", "j2", "j3"):
        world.jam(joint)
    world.advance(1, pulses)

    def height_mm() -> float:
        truth = world.truth()
        return (truth.g1_mm, truth.g2_mm)[holder]

    for pull_n in np.arange(0.25, 200, 0.25):
        before_mm = height_mm()
        world.pull("a2", pull_n)
        world.advance(0.1, pulses)
        if before_mm - height_mm() > 1:
            return float(pull_n)
    return math.nan


def sliding_loads(axes: plt.Axes) -> None:
    labels, ours = [], []
    for (pole, holder), papers in SLID_AT_N.items():
        labels.append(f"{pole}, {holder}")
        ours.append(sliding_pull_n(POLES[pole], holder == "upper"))
        print(f"{pole}, {holder} gripper: slid at {ours[-1]:.1f} N; the paper has {papers}")
    axes.barh(labels, ours, 0.5, label="ours, between them")
    for column, style in enumerate(("k<", "k>")):
        loads = [papers[column] for papers in SLID_AT_N.values()]
        axes.plot(loads, labels, style, label=f"the paper's, at s{column + 2}")
    axes.set(title="Table 13: hanging from one gripper", xlabel="the pull that slides it, N")


def experiments(axes: plt.Axes) -> None:
    seconds = {"the paper, at 8 s a flip": [8.0 * flips for flips in PAPERS_FLIPS.values()]}
    for label, flags in FLIGHTS.items():
        seconds[label] = []
        for name in PAPERS_FLIPS:
            flown = pcrobot.climb(name, sim=True, known_map=True, **flags)
            print(f"{name}, by {label}: {flown.outcome} in {flown.duration_s:.1f} s")
            seconds[label].append(flown.duration_s if flown.outcome == "reached" else math.nan)
    places = np.arange(len(PAPERS_FLIPS))
    for shift, (label, times) in enumerate(seconds.items()):
        bars = axes.bar(places + (shift - 1) / 4, np.nan_to_num(times), 1 / 4, label=label)
        axes.bar_label(
            bars, ["stopped" if math.isnan(each) else f"{each:.0f}" for each in times], fontsize=8
        )
    axes.set_xticks(places, [name.removeprefix("paper-") for name in PAPERS_FLIPS])
    axes.set(title="The three experiments", ylabel="until both grippers are past the block, s")


if __name__ == "__main__":
    figure, panels = plt.subplots(1, 3, figsize=(15, 5), layout="constrained")
    for draw, axes in zip((largest_obstacles, sliding_loads, experiments), panels, strict=True):
        draw(axes)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2)
    figure.savefig("paper_against_ours.png")
    print("Drawn in paper_against_ours.png")

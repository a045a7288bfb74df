"""The rover's result, tables and plot."""

from pathlib import Path

import numpy as np

from platforms.dimensions import MM
from platforms.rover.cases import RoverRun
from platforms.rover.robot import LEGS
from reports.figures import Axes, drawing, panels
from reports.tables import Description, Result, titled_table

NAMES = [f"{number} {name}" for number, name in enumerate(LEGS, start=1)]


def summarise(runs: list[RoverRun]) -> Result:
    return {"legs": LEGS, "cases": {run.name: _case(run) for run in runs}}


def _case(run: RoverRun) -> Result:
    series = {
        "t_s": run.times,
        "body_m": run.posture.pose[:, :3, 3],
        "shoulder_deg": np.degrees(run.posture.shoulder),
        "shoulder_deg_s": np.degrees(run.rates.shoulder),
        "shoulder_deg_s2": np.degrees(run.accelerations.shoulder),
        "wheel_rad_s": run.rates.wheel,
        "wheel_rad_s2": run.accelerations.wheel,
        "side_slip_m_s": run.rates.side_slip,
    }
    return {name: values.round(9).tolist() for name, values in series.items()}


def describe(summary: Result) -> Description:
    headers = ["leg", "start\n°", "end\n°", "least\n°", "most\n°", "peak\n°/s", "peak\n°/s²"]
    for name, case in summary["cases"].items():
        angles, wheel = np.array(case["shoulder_deg"]), np.array(case["wheel_rad_s"])
        columns = [angles[0], angles[-1], angles.min(axis=0), angles.max(axis=0)]
        columns += [np.abs(case[key]).max(axis=0) for key in ("shoulder_deg_s", "shoulder_deg_s2")]
        rows = []
        for leg, leg_name in enumerate(NAMES):
            figures = (f"{column[leg]:z.2f}" for column in columns)
            rates = f"{wheel[:, leg].min():z.2f} to {wheel[:, leg].max():z.2f}"
            rows.append([leg_name, *figures, rates])
        title = f"Case {name}, {case['t_s'][-1]:.1f} s: shoulder angles and wheel rates"
        yield titled_table(title, [*headers, "wheel\nrad/s"], rows)


def plot(runs: list[RoverRun], path: Path) -> None:
    with drawing(path, size=(14, 3 * len(runs))) as figure:
        rows = panels(figure, len(runs), 3)
        for run, (scene, shoulders, wheels) in zip(runs, rows, strict=True):
            _draw_side_view(scene, run)
            for leg, name in enumerate(NAMES):
                style = f"C{leg // 2}{'--' if leg % 2 else '-'}"
                shoulders.plot(run.times, np.degrees(run.posture.shoulder[:, leg]), style)
                wheels.plot(run.times, run.rates.wheel[:, leg], style, label=name)
            shoulders.set(xlabel="time, s", ylabel="shoulder angle, °")
            wheels.set(xlabel="time, s", ylabel="wheel rate, rad/s")
        scene.legend(*wheels.get_legend_handles_labels(), loc="lower center", ncols=3, fontsize=7)


def _draw_side_view(axes: Axes, run: RoverRun) -> None:
    shoulders, hubs, _ = run.posture.frames()
    reached, radius = run.posture.contact[..., 0], run.posture.body.wheel_radius_mm * MM
    x = np.linspace(reached.min() - radius, reached.max() + radius, 1000)
    around = np.linspace(0, 2 * np.pi, 40)
    rim = np.array([radius * np.cos(around), 0 * around, radius * np.sin(around), 1 + 0 * around])
    halfway = len(run.times) // 2  # which on the circle is straight behind the start
    snapshots = (halfway,) if run.name == "circle" else (0, halfway)
    for side, style in enumerate(("-", "--")):
        axes.plot(x, run.route.ground.under(side).height(x), "k" + style, linewidth=0.8)
        for sample in snapshots:
            axes.plot(*shoulders[sample, side::2, ::2, 3].T, "C7" + style)
            for leg in range(side, len(LEGS), 2):
                link = np.column_stack([shoulders[sample, leg, :, 3], hubs[sample, leg, :, 3]])
                for points in (link, hubs[sample, leg] @ rim):
                    axes.plot(*points[::2], f"C{leg // 2}{style}", linewidth=1)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(title=f"{run.name}, from the right", xlabel="x, m", ylabel="z, m")

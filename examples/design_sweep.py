"""Sweep the links' length and the servo, and plot the speed that would be flown up a bare pole."""

import matplotlib.pyplot as plt

import pcrobot

LINKS_MM = 70, 80, 90, 100, 110
SERVOS = "TBS2701", "DS3225", "DS3235"
START_MM, RISE_MM = 500, 2000


def flown_speed(link_mm: float, servo: str) -> float:
    """In mm/s with test pulls and settling, or NaN if `check` says no. Strides follow the links."""
    robot = pcrobot.make_robot(links_mm=[link_mm] * 3, servo=servo)
    _, stride = robot.gait.stride_mm
    pole = pcrobot.make_pole("wood", length_mm=3500, diameter_mm=25)
    grips = START_MM, START_MM + 0.8 * stride
    scenario = pcrobot.make_scenario(pole, START_MM + RISE_MM, start_mm=grips)
    answer = pcrobot.check(scenario, robot=robot, pace="fast")
    speed = RISE_MM / answer.one_way_s if answer.verdict != "no" else float("nan")
    tightest = answer.margins[0].name
    print(f"{servo}, links of {link_mm} mm: {speed:.0f} mm/s ({answer.verdict}; {tightest})")
    return speed


if __name__ == "__main__":
    figure, axes = plt.subplots(layout="constrained")
    for servo in SERVOS:
        axes.plot(LINKS_MM, [flown_speed(mm, servo) for mm in LINKS_MM], "o-", label=servo)
    axes.set(xlabel="length of each link, mm", ylabel="speed by check, mm/s", ylim=(0, None))
    axes.set_title("Up 2 m of wood, with the default robot's masses throughout")
    axes.legend()
    figure.savefig("design_sweep.png")
    print("Drawn in design_sweep.png")

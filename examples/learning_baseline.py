"""Drive PoleClimb-v0 up the pole with pcrobot's own planned gait, as a baseline to beat."""

import gymnasium
import numpy as np

import pcrobot

POLE = pcrobot.make_pole("wood", length_mm=3000, diameter_mm=25)
SCENARIO = pcrobot.make_scenario(POLE, goal_mm=1200)
# Nothing corrects the servos' sag here, so each flip lands a little short.
FARTHER = pcrobot.make_scenario(POLE, goal_mm=1400)


def planned_policy(env: gymnasium.Env, pace: str):
    """It plays the plan by the clock, and ignores what the robot senses."""
    rows = np.array(pcrobot.plan(FARTHER, pace=pace).trajectory)
    times_s, poses = rows[:, 0], rows[:, 1:]

    def act(time_s: float) -> np.ndarray:
        return env.unwrapped.action_for([np.interp(time_s, times_s, each) for each in poses.T])

    return act


if __name__ == "__main__":
    with gymnasium.make("pcrobot.env:PoleClimb-v0", scenario=SCENARIO) as env:
        for pace in "paper", "fast":
            act = planned_policy(env, pace)
            observation, info = env.reset(seed=0)
            total, is_over = 0.0, False
            while not is_over:
                observation, reward, terminated, truncated, info = env.step(act(info["time_s"]))
                total, is_over = total + reward, terminated or truncated
            print(f"{pace}: {info['outcome']} after {info['time_s']:.1f} s, return {total:.2f}")

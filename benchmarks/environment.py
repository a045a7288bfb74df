"""How fast PoleClimb-v0 steps, beside bare MuJoCo on the same model and the same motion.

Usage: python -m benchmarks.environment

Bare MuJoCo is the time in the compiled loop around `mj_step`, in a second pass through the same
episode. Besides `mj_step`, that loop only sets six motors and copies 30 readings.
"""

import time
from pathlib import Path

import gymnasium

from examples.learning_baseline import SCENARIO, planned_policy

BUILDS = {
    "as designed": None,
    "hobby": Path(__file__).parents[1] / "tests/pcrobot/bench/hobby.toml",
}
STEPS = 400


def episode_s(env, actions):
    env.reset(seed=0)
    began_s = time.thread_time()
    for action in actions:
        env.step(action)
    return time.thread_time() - began_s


def physics_s(env, actions):
    spent_s = []
    env.reset(seed=0)
    stepper = env.unwrapped._hardware.world._stepper
    run = stepper._run

    def timed(*arguments):
        began_s = time.perf_counter()
        taken = run(*arguments)
        spent_s.append(time.perf_counter() - began_s)
        return taken

    stepper._run = timed
    for action in actions:
        env.step(action)
    return spent_s


def main():
    for name, build in BUILDS.items():
        with gymnasium.make("pcrobot.env:PoleClimb-v0", scenario=SCENARIO, build=build) as env:
            act = planned_policy(env, "fast")
            actions = [act(step / 50) for step in range(STEPS)]
            whole_s = min(episode_s(env, actions) for _ in range(5))
            # Each call's quickest time, which leaves out the moments that it was off the CPU.
            bare_s = sum(map(min, *(physics_s(env, actions) for _ in range(5))))
        print(f"{name}: {STEPS / whole_s:.0f} steps/s, {bare_s / whole_s:.2f} of bare MuJoCo's")


if __name__ == "__main__":
    main()

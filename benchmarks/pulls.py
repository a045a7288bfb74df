"""How good an instrument the test pull is, against the physics.

Usage: python -m benchmarks.pulls FOLDER [--runs 60] [--seed 1]

It flies a campaign's runs that have no fault, by the map, on drawn builds. FOLDER keeps their
set-ups, and may be that of `pcrobot campaign --builds --runs-per-build 10 --camera-every 0`.

A false pass is a pull that passed, on a grip that could not have borne the swing that it was for.
A false alarm is one that failed, on a grip that could have borne a tenth more than was wanted.
"""

import argparse
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from config.robot import load_robot
from config.tuning.control import Caution
from controller import gait
from pcrobot.bench.rehearsal import mount
from runtime.campaign.folder import CampaignFolder
from runtime.campaign.runs import Runner
from runtime.campaign.trials import Campaign
from simulation.grip_audit import PadForces, margin


class Judge:
    def __init__(self):
        self.counts, self._world, self._pull_test = Counter(), None, gait.pull_test

    def watch(self, session, tick):
        self._world = session.simulation.world

    def mount(self, flight):
        self._world = None
        mount(flight)

    def pull_test(self, player, estimator, pull):
        found = yield from self._pull_test(player, estimator, pull)
        if self._world:
            passed = not found.failure and found.borne.margin_over(pull.wanted) >= 1
            spare = self._true_margin(1 - estimator.holder, pull, estimator.model)
            is_wrong = spare < 1 / Caution.PROOF_FACTORS[0] if passed else spare > 1.1
            self.counts["false " * is_wrong + ("passes" if passed else "alarms")] += 1
        return found

    def _true_margin(self, gripper, pull, model):
        """Over the wanted moment with the robot's weight, and the wanted slide at a low moment."""
        audit, heel = self._world._ground_truth._audit, model.robot.heel_m
        low = pull.limits.seating_moment
        sliding_n = pull.wanted.slide * float(pull.limits.pressing(low))
        weight_n = -audit._pole.turned(audit._weight)[0]
        loads = (weight_n, pull.wanted.moment / heel), (sliding_n, low / heel)
        strength = audit._strength(gripper)
        return min(margin(PadForces(along, 0.0, off, off), strength) for along, off in loads)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    flags = parser.parse_args()
    campaign = Campaign(load_robot(), flags.seed, camera_every=0, builds=True, runs_per_build=10)
    judge = Judge()
    runner = Runner(campaign, CampaignFolder.of(campaign, flags.folder), judge.mount)
    with patch.object(gait, "pull_test", judge.pull_test):
        for number in range(1, flags.runs + 1):
            if not campaign.flight(number).faults:
                run = runner.fly(number, [judge.watch])
                print(number, run.material, run.outcome, dict(judge.counts), flush=True)


if __name__ == "__main__":
    main()

from types import SimpleNamespace

import numpy as np
import pytest

from config.scenario import load_scenario
from config.tuning.vision import Frames
from controller.estimate import State
from controller.sight.mapper import Mapper
from planning.kinematics import Chain
from planning.problem import Stance
from runtime.jobs import LockstepJobs
from vision.expected import Setup
from vision.flaws import Flaw
from vision.lens import Lens
from vision.map import Map

GREY = np.full((480, 640, 3), 128, np.uint8)
ROOM = np.random.default_rng(0).integers(200, size=(12, 16, 3), dtype=np.uint8)
ROOM = ROOM.repeat(40, axis=0).repeat(40, axis=1)


def flickering(now):
    return ROOM + round(now / 0.02) % 50


@pytest.fixture
def watched(robot):
    """Rest before a camera whose newest frame was taken at `stamp(now)`; list what is scanned."""

    def run(seconds, stamp, show=flickering):
        clock, scans = SimpleNamespace(time_s=0.0), []
        clock.now = lambda: clock.time_s

        def frame():
            return SimpleNamespace(time_s=stamp(clock.time_s), image=show(clock.time_s))

        setup = Setup(robot, Lens.of(robot.camera, None), load_scenario("tall", robot).pole)
        camera, jobs = SimpleNamespace(latest=frame), LockstepJobs(clock)
        mapper = Mapper(
            setup, camera, clock.now, jobs, Map.start(0.55), lambda _, s: scans.append(s)
        )
        chain, stance = Chain.of(robot), Stance(0.5, 0.3)
        angles = chain.seated(stance)
        frames = chain.frames(angles, 0, 0.5)
        for clock.time_s in np.arange(0, seconds, 0.02).tolist():
            mapper.observe(State(clock.time_s, frames, angles, 0, stance, False, True, *[None] * 3))
        return mapper, [scan.time_s for scan in scans]

    return run


def test_a_view_is_scanned_once_at_the_time_it_was_taken_and_then_only_now_and_again(watched):
    mapper, times = watched(0.05, lambda now: now // 0.1 * 0.1)
    assert mapper.is_looking
    mapper, times = watched(2.5, lambda now: now // 0.1 * 0.1)
    assert times == pytest.approx([0.1, 2.1], abs=0.11) and times[0] == pytest.approx(0.1)
    assert mapper.blind_s == 0 and not mapper.is_looking


def test_old_frames_are_dropped_though_they_keep_coming(watched):
    mapper, times = watched(2.0, lambda now: now - 2 * Frames.STALE_S)
    assert times == [] and 0 < mapper.blind_s < Frames.LOST_S


def test_sight_returns_when_a_backlog_clears(watched):
    mapper, times = watched(3.2, lambda now: now - 2 * (now < 3))
    assert min(times) >= 3 and mapper.blind_s == 0


def test_a_stalled_camera_is_lost_by_the_age_of_its_last_frame(watched):
    mapper, times = watched(10.0, lambda now: min(now, 0.2))
    assert max(times) <= 0.2 and mapper.blind_s > Frames.LOST_S


@pytest.mark.parametrize(("image", "flaw"), [(ROOM, Flaw.FROZEN), (GREY, Flaw.COVERED)])
def test_a_repeated_or_blank_picture_is_no_sight(watched, image, flaw):
    mapper, times = watched(4.0, lambda now: now // 0.1 * 0.1, lambda _: image)
    assert not times and mapper.flaw == flaw and mapper.blind_s > Frames.LOST_S


def test_a_washed_out_picture_shows_nothing_but_is_not_waited_out(watched):
    mapper, times = watched(1.0, lambda now: now // 0.1 * 0.1, lambda _: GREY + 127)
    assert not times and mapper.flaw == Flaw.WASHED_OUT
    assert not mapper.blind_s and not mapper.is_looking


def test_sight_returns_when_the_lens_is_uncovered(watched):
    mapper, times = watched(1.3, lambda now: now, lambda now: GREY if now < 1 else flickering(now))
    assert min(times) >= 1 and mapper.flaw is None and mapper.blind_s == 0

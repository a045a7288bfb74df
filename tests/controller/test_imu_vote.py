"""One recorded climb, played to the vote again with an IMU spoiled in one way after another."""

import struct

import pytest

from config.robot import BODIES
from config.scenario import load_scenario
from controller.imu_health import ImuHealth
from controller.links.counts import CountMap
from controller.links.imu import ImuScale
from simulation.build import with_hidden_flaws
from tests.thorough import sampled

AX, AY, AZ, _, GX, GY, GZ = range(7)
ROUGH_IMUS = {"gyro_shift_deg_s": 1.5, "accel_shift_mg": 10, "accel_noise_g": 0.02, "skew_deg": 1}
FIRST_SPOILED = 50


def word(index, change):
    def spoil(sample):
        words = list(struct.unpack(">7h", sample))
        words[index] = max(-32768, min(32767, change(words[index])))
        return struct.pack(">7h", *words)

    return spoil


WAYS = {
    "shifted by a bit": lambda sample: (int.from_bytes(sample, "big") >> 1).to_bytes(14, "big"),
    "gyro on the wrong range": word(GZ, lambda count: 4 * count),
    "gyro reversed": word(GZ, lambda count: -count),
    "gyro's x stuck high": word(GX, lambda count: 9000),
    "accelerometer's x offset": word(AX, lambda count: count + 6000),
    "accelerometer's z offset": word(AZ, lambda count: count + 4000),
}


@pytest.fixture(scope="module")
def record(climb):
    def record(*faults, **changes):
        ticks, sessions = [], set()

        def keep(session, _, tick):
            ticks.append((tick, session.climber.estimator.rocking))
            sessions.add(session)

        climb("paper-single-step", *faults, each_tick=keep, **changes)
        return sessions.pop().calibration, ticks

    return record


@pytest.fixture(scope="module")
def sound(record):
    return record(build=with_hidden_flaws(imu=ROUGH_IMUS))


def vote(robot, recording, spoilers, last=None):
    """What was told, and who was believed on each tick."""
    calibration, ticks = recording
    scale, counts, told = ImuScale(robot, calibration), CountMap(robot, calibration), []
    health, believed = ImuHealth(robot, told.append), []
    for number, (tick, pulling) in enumerate(ticks[:last]):
        imus = list(tick.status.imus)
        for body, spoil in spoilers.items() if number >= FIRST_SPOILED else ():
            imus[body] = spoil(imus[body])
        status = tick.status._replace(imus=tuple(imus))
        sent, holder = counts.pose(status.counts)[:4], 4 * tick.report.state.holder
        valid = health.believable(status, scale.samples(imus), sent, holder, pulling)
        believed.append(valid.tolist())
    return told, believed


def test_rough_but_sound_imus_are_never_given_up(robot, sound):
    told, believed = vote(robot, sound, {})
    assert not told and sum(not all(tick) for tick in believed[3:]) < 0.02 * len(believed)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("body", range(5))
def test_one_bad_imu_is_outvoted_whatever_is_wrong_with_it(robot, sound, way, body):
    told, believed = vote(robot, sound, {body: WAYS[way]})
    assert told[-1] == f"the IMU on {BODIES[body]} disagrees with the others; doing without it"
    assert all(f"on {BODIES[body]} " in sentence for sentence in told)
    assert believed[-1] == [other != body for other in range(5)]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [(lambda _: bytes(14), "gives no data"), (lambda _: b"\1" * 14, "is frozen")],
)
def test_an_imu_with_nothing_new_to_say_has_no_vote(robot, sound, spoil, words):
    told, believed = vote(robot, sound, {2: spoil}, FIRST_SPOILED + 20)
    assert told == [f"the IMU on a2 {words}; doing without it"]
    assert believed[-1] == [True, True, False, True, True]


@pytest.mark.parametrize("other", ["gives no data", "shifted by a bit"])
def test_a_second_bad_imu_is_not_believed_for_want_of_a_majority(robot, sound, other):
    spoilers = {1: WAYS["shifted by a bit"], 3: WAYS.get(other, lambda _: None)}
    _, believed = vote(robot, sound, spoilers, FIRST_SPOILED + 30)
    assert not believed[-1][1] and not believed[-1][3]


def test_a_wild_sample_is_dropped_and_the_next_is_believed(robot, sound):
    numbers = iter(range(10**6))
    wild = word(GZ, lambda count: 20000 if next(numbers) % 40 == 0 else count)
    told, believed = vote(robot, sound, {4: wild})
    verdicts = [tick[4] for tick in believed[FIRST_SPOILED:]]
    assert not any(verdicts[::40]) and all(verdicts[2::40])
    assert verdicts[1::40].count(False) <= 1  # a jolt just after a gap may cost one more
    assert told == ["the IMU on g2 gives wild samples now and then, which are dropped"]


@pytest.mark.parametrize("joint", sampled(["j0", "j3"], "j3"))
def test_a_joint_that_goes_limp_is_not_blamed_on_an_imu(climb, joint):
    def let_go(session, _, tick):
        if 1.2 < tick.clock_s < 1.23:
            session.simulation.world.weaken(joint, 0.02)

    flown = climb("paper-single-step", each_tick=let_go)
    assert flown.result.outcome != "reached" and "IMU" not in flown.events


def test_a_lean_is_found_though_the_holders_imu_is_bad_from_the_start(climb, robot):
    upright = load_scenario("free-climb", robot)
    pole = upright.pole.model_copy(update={"lean_deg": (-20.0, 10.0)})
    goal = upright.goal.model_copy(update={"height_mm": 600.0})
    leaning = upright.model_copy(update={"pole": pole, "goal": goal})
    flown = climb("free-climb", "imu-shifted:g1@0", scenario=leaning)
    assert flown.result.outcome == "reached", flown.result.reason
    assert "the IMU on g1 disagrees" in flown.events

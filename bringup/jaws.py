"""Calibrate the jaws on an offcut of a pole: where each touches, and how hard it may squeeze.

A jaw's torque grows with how far it is sent past touching, until its servo stalls. Nothing on the
robot senses that torque, so it is judged from the joints' servos. What the user can tell is
whether the jaw goes slack, as it does if its servo cuts out under a long strain.

A jaw that may stall is sent far enough to stall on the thinnest pole, so it holds every size alike.
One that must squeeze more lightly holds only poles of the offcut's size.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bringup.bench import Bench
from bringup.by_eye import steer
from bringup.findings import CALIBRATE, Finding, Refusal
from bringup.operator import Hands
from bringup.station import Station
from config.calibration import Calibration, JawCalibration
from config.robot import GRIPPERS, SERVOS

SHOW_DEG, SEEN_DEG, FIRST_PLACE_DEG = 15.0, 5.0, -10.0
SETTLE_S = 0.6
LIGHT_DEG = 1.5  # past touching: enough to keep an offcut from dropping
# Past its stall error a servo gets no hotter, so a jaw that may stall is sent well past: far
# enough for a servo of three times the usual softness, or for soft pads on a thinner pole.
STALLING_DEG, STALLING_SHARE, PAD_DEG = 15.0, 1.25, 1.5
TRIAL_S, MOST_TRIALS = 45, 6  # servos that cut out are reported to do so within 10 to 40 s
LIKELY_CUT_OUT_SHARE = 0.8
SHAPE_ERROR = 0.12  # of a turn that is worked out from the jaws' dimensions, taken with a ruler
TIP_DEG = 3.0  # more opening, for faces that slope more than was measured, and so pinch a pole
MARGIN_COUNTS = 1  # below the firmest squeeze that lasted, as the pole may be a little thicker


@dataclass
class Search:
    """For the firmest squeeze that one jaw keeps up, in counts past touching."""

    name: str
    way: int  # in which its pulse changes as it closes
    touching_count: int
    stall_counts: float  # at which its servo is thought to stall
    trial: int
    lasted: int = 0
    cut_out: int | None = None
    stride: int = 1

    def count_at(self, past_touching: int) -> int:
        return self.touching_count + self.way * past_touching

    @property
    def is_over(self) -> bool:
        return self.trial == self.lasted

    def note(self, lasted: bool) -> None:
        """Step out from the likely limit in growing strides, then halve what is left."""
        if lasted:
            self.lasted, wanted = self.trial, self.trial + self.stride
        elif self.cut_out is None:
            self.cut_out = self.trial
            wanted = round(LIKELY_CUT_OUT_SHARE * self.stall_counts)
            self.trial = max(0, min(wanted, self.cut_out - 1))
            return
        else:
            self.cut_out, wanted = self.trial, self.trial - self.stride
        if self.cut_out is not None:
            middle = (self.lasted + self.cut_out) // 2
            self.trial = min(wanted, middle) if lasted else max(wanted, middle)
            self.stride *= 2

    @property
    def safe_counts(self) -> int:
        return self.lasted if self.cut_out is None else self.lasted - MARGIN_COUNTS


def calibrate_jaws(station: Station, names: Sequence[str]) -> None:
    bench, operator = station.bench, station.operator
    station.set_aside(names)
    station.warn_of_jump(names)
    searches = [_find_touch(station, name) for name in names]
    try:
        for _ in range(MOST_TRIALS):
            if going := [search for search in searches if not search.is_over]:
                _try_squeezes(station, going)
    except BaseException:
        operator.tell("The jaws are still squeezing, and will get hot; run pcrobot servo release.")
        raise
    _squeeze(bench, searches, lambda search: search.safe_counts)
    firm = [search for search in searches if _is_held(station, search.name)]
    slack = [search for search in searches if search not in firm]
    operator.do("Take hold of the offcuts: the jaws will open.")
    _squeeze(bench, searches, lambda search: _open_counts(bench, search.name))
    if operator.hands:
        for name in names:
            operator.hands.world.put_piece_in(name, present=False)
    station.save(Calibration(jaws={search.name: _calibration(bench, search) for search in firm}))
    for search in firm:
        if search.cut_out is not None:
            operator.tell(
                f"{search.name}'s servo cuts out under a long strain, so it will squeeze less "
                "hard, and only on poles of this size. Measure what it then holds with "
                "pcrobot calibrate grip."
            )
    if slack:
        parts = tuple(search.name for search in slack)
        problem = f"{' and '.join(parts)} cannot keep up a firm squeeze"
        fix = "check the horn and the servo power, or fit a servo without overload protection"
        raise Refusal([Finding("jaw-weak", parts, problem, fix)])


def watch_jaw(station: Station, jaw: str) -> Finding | None:
    """Turn a jaw from half open the way that should close it, and ask what happened."""
    bench, operator = station.bench, station.operator
    other = GRIPPERS[1 - GRIPPERS.index(jaw)]
    if operator.hands:
        operator.hands.world.put_piece_in(jaw, present=False)
    bench.move({jaw: 0.0})
    bench.watch(SETTLE_S)
    operator.do(f"Watch {jaw}'s jaws{', by the battery' if jaw == 'g1' else ''}.")
    before = {name: operator.hands.angle_deg(name) for name in GRIPPERS} if operator.hands else {}
    bench.move({jaw: min(SHOW_DEG, bench.limit_deg(jaw))}, deg_s=30)
    bench.watch(SETTLE_S / 2)

    def saw(question: str, name: str, *ways: int) -> bool:
        def look(hands: Hands) -> bool:
            return any(way * (hands.angle_deg(name) - before[name]) > SEEN_DEG for way in ways)

        return operator.sees(question, look)

    channel = bench.robot.servo.channels[SERVOS.index(jaw)]
    if saw(f"Did {jaw}'s jaws move toward closed?", jaw, 1):
        finding = None
    elif saw("Did they open instead?", jaw, -1):
        finding = Finding("servo-reversed", (jaw,), f"{jaw} opens when told to close", CALIBRATE)
    elif saw(f"Did {other}'s jaws move instead?", other, 1, -1):
        fix = f"plug {jaw} into channel {channel}"
        finding = Finding("servo-swapped", GRIPPERS, f"{jaw}'s channel moves {other}", fix)
    else:
        fix = f"check its plug on channel {channel}"
        finding = Finding("servo-dead", (jaw,), f"{jaw} does not move", fix)
    bench.move({jaw: 0.0})
    return finding


def _find_touch(station: Station, name: str) -> Search:
    """Leaves the jaw holding its offcut lightly."""
    bench, operator = station.bench, station.operator
    finding = watch_jaw(station, name)
    if finding and finding.kind != "servo-reversed":
        raise Refusal([finding])
    way = -1 if finding else 1
    bench.move({name: way * FIRST_PLACE_DEG})
    if operator.hands:
        operator.hands.world.put_piece_in(name)
    instruction = (
        f"Press an offcut of {bench.robot.gripper.offcut} into the throat of {name}, and close "
        "the jaws until they touch it. For another size, start again with --pole-size."
    )
    touching_us = steer(station, name, instruction, way, lambda hands: hands.gap_deg(name))
    stall_deg, squeeze_deg = _squeeze_allowed_deg(bench, name)
    count_deg = _count_deg(bench, name)
    us_per_deg = bench.robot.servo.of(name).us_per_deg
    touching_count = bench.counts.count(touching_us)
    firmest_count = bench.counts.count(touching_us + way * squeeze_deg * us_per_deg)
    trial = max(1, way * (firmest_count - touching_count))
    search = Search(name, way, touching_count, stall_deg / count_deg, trial)
    low, high = bench.ranges[SERVOS.index(name)]
    extremes = trial + _counts_to_thinnest(bench, name), _open_counts(bench, name)
    if not all(low <= search.count_at(counts) <= high for counts in extremes):
        fix = "refit its horn half open after pcrobot servo center"
        raise Refusal([Finding("horn-offset", (name,), f"{name} would run out of travel", fix)])
    _squeeze(bench, [search], lambda search: _light_counts(bench, search.name))
    return search


def _squeeze_allowed_deg(bench: Bench, name: str) -> tuple[float, float]:
    """Where the jaw's servo stalls, and the squeeze that heats it as the robot file allows."""
    servos, dynamics = bench.robot.servo, bench.calibration.dynamics
    rated = servos.of(name)
    if not dynamics:
        return rated.stall_error_deg, rated.jaw_squeeze_deg
    alike = [joint for joint in dynamics if servos.of(joint).model == rated.model]
    stall_errors = []
    for joint in alike:
        found = dynamics[joint]
        torque_nm = found.strength * servos.of(joint).stall_torque_nm + found.friction_nm
        stall_errors.append(found.sag_deg_per_nm * torque_nm + found.play_deg / 2)
    stall_deg = float(np.median(stall_errors or rated.stall_error_deg))
    share = rated.jaw_squeeze_deg / rated.stall_error_deg
    if share < 1:
        return stall_deg, share * stall_deg
    return stall_deg, max(STALLING_SHARE * stall_deg + PAD_DEG, STALLING_DEG, rated.jaw_squeeze_deg)


def _try_squeezes(station: Station, searches: Sequence[Search]) -> None:
    bench, operator = station.bench, station.operator
    operator.do(f"Keep your fingers out: the jaws will squeeze for {TRIAL_S} s.")
    _squeeze(bench, searches, lambda search: search.trial)
    # A trial that is slack from the start is too light to tell by, unless it is the hardest.
    too_light = [s for s in searches if s.cut_out is not None and not _is_held(station, s.name)]
    for second in range(TRIAL_S):
        bench.watch(1.0)
        operator.show_progress("Squeezing", (second + 1) / TRIAL_S)
    for search in searches:
        search.note(search in too_light or _is_held(station, search.name))
    _squeeze(bench, searches, lambda search: _light_counts(bench, search.name))


def _is_held(station: Station, name: str) -> bool:
    return station.operator.sees(
        f"Tug at the offcut in {name}. Is it held hard, with the servo humming?",
        lambda hands: hands.jaw_is_straining(name),
    )


def _squeeze(bench: Bench, searches: Sequence[Search], counts: Callable[[Search], int]) -> None:
    """Send each jaw this many counts past touching."""
    row = list(bench.status.counts)
    for search in searches:
        row[SERVOS.index(search.name)] = search.count_at(counts(search))
    bench.glide(tuple(row))
    bench.watch(SETTLE_S)


def _count_deg(bench: Bench, name: str) -> float:
    return bench.counts.count_us / bench.robot.servo.of(name).us_per_deg


def _light_counts(bench: Bench, name: str) -> int:
    return round(LIGHT_DEG / _count_deg(bench, name))


def _counts_to_thinnest(bench: Bench, name: str) -> int:
    gripper = bench.robot.gripper
    return _ample_counts(bench, name, gripper.seat(gripper.offcut).jaw_turn)


def _open_counts(bench: Bench, name: str) -> int:
    """A jaw opens wide enough for the thickest pole, however hard it squeezes."""
    gripper, rated = bench.robot.gripper, bench.robot.servo.of(name)
    opening = math.radians(rated.jaw_travel_deg - rated.jaw_squeeze_deg + TIP_DEG)
    return -_ample_counts(bench, name, opening - gripper.seat(gripper.offcut).jaw_turn)


def _ample_counts(bench: Bench, name: str, turn: float) -> int:
    return round(math.degrees(turn) * (1 + SHAPE_ERROR) / _count_deg(bench, name))


def _calibration(bench: Bench, search: Search) -> JawCalibration:
    gripper, counts = bench.robot.gripper, search.safe_counts
    share = min(1.0, (counts + 0.5) / search.stall_counts)
    if search.cut_out is not None:
        share = min(share, LIKELY_CUT_OUT_SHARE * counts / (search.cut_out - 0.5))
    further = _counts_to_thinnest(bench, search.name) if share == 1 else 0
    opened = search.count_at(_open_counts(bench, search.name))
    return JawCalibration(
        open_us=opened * bench.counts.count_us,
        closed_us=search.count_at(counts + further) * bench.counts.count_us,
        pole_mm=gripper.thinnest_mm if share == 1 else gripper.like_diameter_mm(gripper.offcut),
        squeeze_deg=counts * _count_deg(bench, search.name),
        squeeze_share=share,
    )

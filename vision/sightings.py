"""What single frames showed of one obstacle, and the place and speed that fit them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vision.lens import Viewpoint

# Standard deviations of a bearing: the part that all frames from one pose share, and the rest.
RESTING_ERROR, MOVING_ERROR = math.radians(0.3), math.radians(1.5)
JITTER = math.radians(0.08)
PLACE_ERROR_M = 0.0015
USUAL_SPEED = 0.03  # m/s: the spread of speeds that is expected before any is measured
SLOWEST_SPEED = 0.005  # anything slower is taken to be still
LEAST_SLIDE_M = 0.008  # seen from one pose; an arm that is held out may creep by less
CLEAR = 4.0  # standard deviations, for motion to be believed
# A gripper settles as its load changes, and the error of its pose changes too.
SAME_PLACE_M, SAME_AXIS = 0.003, math.radians(0.5)
MOST_FROM_A_POSE, MOST_SIGHTINGS = 10, 40


@dataclass(frozen=True)
class Edge:
    angle: float  # from the camera's axis
    doubt: float  # one standard deviation, from the picture alone


@dataclass(frozen=True)
class Sighting:
    """Angles are from the camera's axis. One is None if it is cut off, or is not plain."""

    time_s: float
    view: Viewpoint
    moving: bool
    low: float  # where the obstacle begins, or the picture does
    high: float
    under: float | None  # of the last ray that reaches the pole below it
    over: float | None  # of the first that reaches the pole above it
    foot: Edge | None  # where the pole passes out of sight
    lip: Edge | None  # the outer end of a level underside
    top: Edge | None  # where the pole, or the background, shows again

    @property
    def error(self) -> float:
        return MOVING_ERROR if self.moving else RESTING_ERROR

    @property
    def place(self) -> float:
        """Of its foot."""
        return self.lands(self.foot.angle if self.foot else self.low)

    @property
    def place_error(self) -> float:
        vague = MOVING_ERROR if self.under is None else RESTING_ERROR + (self.low - self.under) / 2
        doubt = self.foot.doubt if self.foot else vague
        turned = self.view.leverage(self.place) * math.hypot(self.error, doubt)
        return math.hypot(turned, PLACE_ERROR_M)

    def lands(self, angle: float) -> float:
        """Where a ray meets the pole."""
        bearing = self.view.axis + angle
        return float(self.view.pole_at(bearing)) if bearing < 0 else math.inf


@dataclass(frozen=True)
class Track:
    """The foot of an obstacle, moving steadily along the pole."""

    time_s: float  # at which `place` is best known
    place: float
    place_error: float
    speed: float = 0.0
    speed_error: float = 0.0  # of one that is taken to be still, it says how long it was watched

    def at(self, time_s: float) -> float:
        return self.place + self.speed * (time_s - self.time_s)

    def error_at(self, time_s: float) -> float:
        drift = self.speed_error * (time_s - self.time_s) if self.speed else 0.0
        return math.hypot(self.place_error, drift)


def same_pose(a: Viewpoint, b: Viewpoint) -> bool:
    near = math.hypot(a.x - b.x, a.y - b.y) < SAME_PLACE_M
    return near and abs(a.axis - b.axis) < SAME_AXIS


def by_pose(sightings: Sequence[Sighting]) -> list[list[Sighting]]:
    groups: list[list[Sighting]] = []
    for each in sightings:
        first = groups[-1][0] if groups else None
        if not (first and same_pose(first.view, each.view) and first.moving == each.moving):
            groups.append([])
        groups[-1].append(each)
    return groups


def thinned(sightings: Sequence[Sighting]) -> tuple[Sighting, ...]:
    """Bounded in number. A pose keeps its first frames and its last, and moving ones go first."""
    kept = [
        each
        for group in by_pose(sightings)
        for each in (*group[:-1][: MOST_FROM_A_POSE - 1], group[-1])
    ]
    while len(kept) > MOST_SIGHTINGS:
        groups = by_pose(kept)[:-1]
        spare = max(groups, key=lambda group: (group[0].moving, len(group)))
        kept.remove(spare[len(spare) // 2])
    return tuple(kept)


def fit_track(sightings: Sequence[Sighting], was_moving: bool) -> Track:
    """Still, unless it has been seen to slide from one pose: that cannot be the robot's error."""
    placed = [each for each in sightings if each.foot or each.under is not None]
    placed = placed or [min(sightings, key=lambda each: each.place)]
    plain = [each for each in placed if each.foot] or placed[-1:]
    # In a pose's first frame the gripper may still be settling.
    settled = [each for group in by_pose(plain) for each in group[1:] or group]
    watched = _fit(settled, USUAL_SPEED, bias_scale=30.0)
    longest = max(by_pose(plain), key=lambda group: group[-1].time_s - group[0].time_s)
    watched_s = longest[-1].time_s - longest[0].time_s
    # A foot that is taken for another edge jumps once, but a slide goes on.
    halves = abs(np.diff([longest[k].place for k in (0, len(longest) // 2, -1)]))
    least = max(CLEAR * watched.speed_error, SLOWEST_SPEED, LEAST_SLIDE_M / max(watched_s, 1e-3))
    if was_moving or (abs(watched.speed) > least and halves.min() > halves.sum() / 5):
        track = _fit(_agreeing(plain, USUAL_SPEED), USUAL_SPEED)
        if abs(track.speed) > max(SLOWEST_SPEED, CLEAR * track.speed_error):
            return track
    usable = _agreeing(placed, 1e-6)
    # Frames from one pose share its error, and poses much of theirs.
    still = _fit(usable, 1e-6)
    error = max(still.place_error, 0.7 * min(each.place_error for each in usable))
    doubt = math.hypot(watched.speed_error, watched.speed / 2)
    return Track(usable[-1].time_s, still.place, error, 0.0, doubt)


def _agreeing(sightings: Sequence[Sighting], usual_speed: float) -> list[Sighting]:
    usable = list(sightings)
    while len(usable) > 2:
        track = _fit(usable, usual_speed)
        misfits = [abs(each.place - track.at(each.time_s)) / each.place_error for each in usable]
        if max(misfits) < CLEAR:
            break
        del usable[int(np.argmax(misfits))]
    return usable


def _fit(sightings: Sequence[Sighting], usual_speed: float, bias_scale: float = 1.0) -> Track:
    """Generalised least squares, in which the sightings from a pose share its bias.

    The pose's estimate settles after a landing, while the camera is already still, so
    any share of what its change does to a place may be false too.
    """
    rows = []
    for number, group in enumerate(by_pose(sightings)):
        for each in group:
            doubt = math.hypot(JITTER, each.foot.doubt / 2 if each.foot else RESTING_ERROR)
            jitter = each.place_error if each.moving else each.view.leverage(each.place) * doubt
            sway = each.place - replace(each, view=group[0].view).place
            rows.append((number, each.time_s, each.place, each.place_error, jitter, sway))
    pose, time, place, bias, jitters, sways = np.array(rows).T
    bias = (np.bincount(pose.astype(int), bias) / np.bincount(pose.astype(int)))[pose.astype(int)]
    shared = np.outer(bias, bias) * bias_scale**2 + np.outer(sways, sways)
    shared *= pose[:, None] == pose
    design = np.column_stack([np.ones_like(time), time - time[-1]])
    weighted = np.linalg.solve(shared + np.diag(jitters**2), design).T
    covariance = np.linalg.inv(weighted @ design + np.diag([0, usual_speed**-2]))
    last, speed = (covariance @ weighted @ place).tolist()
    best = float(-covariance[0, 1] / covariance[1, 1])
    variance = covariance[0, 0] + best * covariance[0, 1]
    errors = math.sqrt(variance), math.sqrt(covariance[1, 1])
    return Track(float(time[-1]) + best, last + speed * best, errors[0], speed, errors[1])

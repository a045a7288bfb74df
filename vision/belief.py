"""One obstacle on the map: where it is, what it may take up, and how well it is borne out."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from planning.convex import hull
from planning.problem import Obstacle, Point
from vision.coverage import CELL_M, SLOTS, STEEP, SUSPECT
from vision.fitting import PLACE_M, SIDE_VIEW_M, Verdict
from vision.shape import FENCE_M, OVERHANG_M, SURE_M, UNSEEN_M, Shape, measure, with_verdict
from vision.sightings import Sighting, Track, fit_track, thinned

SIGMAS = 2.0  # the planner's margin, in standard deviations
LOOK_AHEAD_S = 4.0  # a moving obstacle's margin allows for this much drift
MOST_DOUBT_M = 0.045  # or one far glimpse would keep the robot from coming to look
SAME_OBSTACLE_M = 0.04
LONGEST_SHADOW_M = 0.35  # a foot that is out of view is at most this far below the picture
REFUTED = 0.5  # with no more evidence than this, it is only a suspect place
BORNE_OUT = 5.0  # the evidence of a close view, or of two farther ones
MEASURED_M = 0.015  # a size that is in more doubt is not reported
UNSIZED = 0.04, 0.13  # the height and width of the paper's block
WALL = (0, 0), (-OVERHANG_M, 0.13), (-OVERHANG_M, FENCE_M), (FENCE_M, FENCE_M), (FENCE_M, 0)

Source = Literal["camera", "touch", "map"]
Suspect = tuple[float, float, float]  # a box's foot, height and width


@dataclass(frozen=True)
class Belief:
    """Its shape is None until the pole has been seen behind it."""

    track: Track
    shape: Shape | None
    seen_s: float  # the time of the latest frame behind this belief
    source: Source = "camera"
    votes: tuple[float, ...] = (0.0,) * SLOTS  # for it and against, by direction
    is_passed: bool = False  # it is then a landmark, and is not measured again
    verdict: Verdict | None = None
    sightings: tuple[Sighting, ...] = ()
    recalled: Shape | None = None  # from an earlier flight, whose sightings were not kept
    free_to: float = 0.0  # a gripper has held the pole below it, up to here
    free_from: float = 0.0  # and above it, down to here
    is_slight: bool = False  # the pole just behind it had been seen from below
    was_confirmed: bool = False  # from two directions, so that it takes more to refute

    @classmethod
    def of(cls, obstacle: Obstacle, source: Source) -> Self:
        foot, error = obstacle.bottom(), obstacle.margin / SIGMAS
        fence = tuple((along - foot, out) for along, out in obstacle.outline)
        core = obstacle.likeliest
        shape = Shape(core.height, core.width, error, error, fence, core.bottom() - foot)
        return cls(Track(0.0, foot, error, obstacle.speed), shape, 0.0, source, is_passed=True)

    @property
    def is_sure(self) -> bool:
        return self.shape is not None and self.shape.error < SURE_M

    @property
    def is_measured(self) -> bool:
        return self.shape is not None and self.shape.error < MEASURED_M

    @property
    def is_seen_aside(self) -> bool:
        return any(each.view.y > SIDE_VIEW_M for each in self.sightings)

    @property
    def is_landmark(self) -> bool:
        """Whether it is sure enough, and still, to correct the robot's count by."""
        return self.is_passed and not self.track.speed and sum(self.votes) > BORNE_OUT

    @property
    def is_denied(self) -> bool:
        return self.source == "camera" and min(self.votes) < -REFUTED

    @property
    def is_refuted(self) -> bool:
        """A stain can pass for a fitting at a slant, but not also from above and in comparison."""
        is_outvoted = sum(self.votes) < (SUSPECT if self.was_confirmed else REFUTED)
        steep, compared = self.votes[-2:]
        is_flat = steep < -REFUTED and compared <= (SUSPECT if self.was_confirmed else -REFUTED)
        return self.is_denied and (is_outvoted or is_flat)

    @property
    def margin(self) -> float:
        drift = min(self.track.error_at(self.seen_s + LOOK_AHEAD_S), MOST_DOUBT_M)
        return SIGMAS * max(drift, self.shape.fence_error if self.shape else 0.0)

    @cached_property
    def likeliest(self) -> Obstacle:
        """The best estimate as a box. With no shape, only its foot is more than a guess."""
        shape = self.shape or Shape(*UNSIZED, 0.0, 0.0, ())
        bottom = self.track.at(0.0) + shape.bottom
        return Obstacle.box(bottom, shape.height, shape.width, self.track.speed, self.margin)

    @cached_property
    def keep_out(self) -> Obstacle:
        """All the space that it may take up. With no shape, that is a wall across the way.

        One that slides down leaves no time to see behind it, so it is taken as it was measured,
        with the margin that it will have once it is near.
        """
        if self.track.speed < 0 and self.is_measured:
            box = self.likeliest
            height = max(box.height, UNSIZED[0])  # which is hard to measure from below
            return Obstacle.box(box.bottom(), height, box.width, box.speed, PLACE_M)
        foot, fence = self.track.at(0.0), self.shape.fence if self.shape else WALL
        box, lowest, highest = self.likeliest, self.free_to or -math.inf, self.free_from or math.inf
        widest = self._widest if self.is_slight else math.inf
        outline = tuple((min(max(foot + x, lowest), highest), min(y, widest)) for x, y in fence)
        outline = hull(outline) if widest < FENCE_M else outline
        return replace(box, outline=outline, core=box.outline, tightest=self._near_box(outline))

    @property
    def _slack(self) -> float:
        return self.likeliest.margin + SIGMAS * (self.shape.error if self.shape else FENCE_M)

    @property
    def _widest(self) -> float:
        return max(self.likeliest.width + self._slack, UNSEEN_M)

    def _near_box(self, outline: tuple[Point, ...]) -> tuple[Point, ...]:
        """Once it has been seen over, the part of its outline that it may well reach."""
        if not (self.shape and any(self.votes[STEEP:])) or self.track.speed:
            return ()
        box, slack = self.likeliest, self._slack
        plate = min(box.width, 2 * UNSEEN_M)  # that a shelf may hang on, and that hardly shows
        top = max(box.top(), box.bottom() + plate)
        ends = (min(box.bottom(), self.track.place) - slack, 0), (top + slack, self._widest)
        return hull(list(map(tuple, np.clip(outline, *ends).tolist())))

    @property
    def least(self) -> Obstacle:
        """What to foresee a view by. The height of a box is in doubt until its top is seen over."""
        box = self.likeliest
        if self.is_sure or box.speed:
            return box
        return Obstacle.box(box.bottom(), box.height / 2, box.width, margin=box.margin)

    @property
    def hoped(self) -> Obstacle:
        """What to plan a route by from afar. Nearer views will shrink a small keep-out."""
        box = self.likeliest
        if self.is_passed or box.speed or box.width > UNSEEN_M:
            return self.keep_out
        return Obstacle.box(box.bottom(), min(box.height, UNSIZED[0]), box.width, margin=SURE_M)

    @property
    def suspects(self) -> tuple[Suspect, ...]:
        """Where it may be after all, once it is refuted.

        What was seen may have been the head of a bolt, on pole that no nearer view has shown.
        """
        foot, width = self.track.at(self.seen_s), UNSEEN_M / 2
        doubt = min(self.margin, SAME_OBSTACLE_M / 2)  # or it could not be stepped over
        low, high = foot - doubt - width, foot + doubt + CELL_M
        base = self.keep_out.bottom(self.seen_s)
        shown = min((each.place for each in self.sightings), default=base)
        unseen = [(base, shown - base, UNSEEN_M)] * (base < min(shown, low - width))
        return *unseen, (low, high - low, min(max(self.likeliest.width, width), UNSEEN_M))

    def is_part_of(self, other: "Belief") -> bool:
        """Its edge can pass for another fitting, even one that it slides over."""
        own, box = self.likeliest, other.likeliest
        if box.speed and not own.speed and self.source == "camera":
            path = [other.track.at(each.time_s) for each in other.sightings]
            return min(path, default=0) < own.bottom() < max(path, default=0)
        is_within = box.bottom() < own.bottom() and own.top() < box.top() + box.margin
        is_still = not (own.speed or box.speed)
        is_lesser = own.width < box.width and sum(self.votes) <= sum(other.votes)
        return other.is_sure and is_still and is_within and is_lesser

    def beside(self, others: list["Belief"]) -> Self:
        """A far glimpse was of another that hid its foot or, once denied, is in its keep-out."""
        sure = [it.likeliest for it in others if it.was_confirmed and max(self.votes[1:]) <= 0]
        if any(it.view.is_hidden(self.track.place, sure, it.time_s) for it in self.sightings[:1]):
            return self.with_vote(0, SUSPECT)
        low, high = self.likeliest.top(), self.keep_out.top()
        is_explained = self.is_denied and any(low < it.likeliest.bottom() < high for it in others)
        return self.with_vote(0, min(self.votes[0], 0.0)) if is_explained else self

    def misfit(self, sighting: Sighting) -> float:
        """Below 1 if this could be what was sighted."""
        time_s, nearest = sighting.time_s, min(sighting.view.x, sighting.place)
        if self.source == "touch" or nearest > self.keep_out.top(time_s) + SAME_OBSTACLE_M:
            return math.inf
        error = math.hypot(self.track.error_at(time_s), sighting.place_error)
        gate = 3 * error + SAME_OBSTACLE_M / (1 if self.is_passed else 2)
        above = sighting.place - self.track.at(time_s)
        is_cut_off = sighting.under is None and above > 0
        return abs(above) / (LONGEST_SHADOW_M if is_cut_off else gate)

    def held(self, low: float, high: float) -> Self:
        """A gripper sits on this stretch, so the obstacle is not fixed there."""
        space, box = self.keep_out, self.likeliest
        top = box.top() if self.shape else space.top()
        is_under = low + box.margin < top and self.track.place < high - box.margin
        if is_under and self.source == "camera" and not (box.speed or self.was_confirmed):
            return replace(self, votes=(SUSPECT,) * SLOTS)
        if not box.speed and space.bottom() < high < box.bottom():
            return replace(self, free_to=high)
        is_above = not box.speed and box.top() < low < space.top()
        return replace(self, free_from=low) if is_above else self

    def with_vote(self, slot: int, vote: float) -> Self:
        votes = *self.votes[:slot], vote, *self.votes[slot + 1 :]
        was_confirmed = self.was_confirmed or sum(each > REFUTED for each in votes) > 1
        return replace(self, votes=votes, was_confirmed=was_confirmed)

    def with_sighting(self, new: Sighting) -> Self:
        sightings = thinned((*self.sightings, new))
        return replace(self, sightings=sightings, seen_s=new.time_s).refitted()

    def turned(self, angle: float) -> Self:
        """Had the camera pointed `angle` farther round."""
        sightings = tuple(replace(it, view=it.view.turned(angle)) for it in self.sightings)
        return replace(self, sightings=sightings).refitted() if sightings else self

    def refitted(self) -> Self:
        track, shape = self.track, None
        if self.sightings:
            track = fit_track(self.sightings, bool(track.speed))
            shape = measure(track, self.sightings)
        if self.verdict and not track.speed and (shape or not self.sightings):
            speck = Shape(0.0, 0.0, math.inf, SURE_M / 2, ((0.0, 0.0),))
            shape = with_verdict(shape or speck, self.verdict, track.place)
        if shape and self.recalled:
            shape = min(shape, self.recalled, key=lambda each: each.area)
        return replace(self, track=track, shape=shape or self.shape)

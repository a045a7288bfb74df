"""All the work on one frame, from its pixels to the map. A climb and `detect` both do it here."""

import math
from dataclasses import dataclass, replace

import numpy as np

from config.tuning.vision import Quality
from native import work
from planning.motion import Array
from vision.aim import aim_error, is_knocked
from vision.belief import SAME_OBSTACLE_M, Belief
from vision.coverage import COMPARED, SUREST_VOTE, SUSPECT, logit, middles, slots_of, vote, weight
from vision.edges import PoleEdges, find_edges
from vision.expected import Expected, Setup, expect
from vision.fitting import JUDGED_M, NEAR_M, PLACE_M, Verdict, judge_window, views_of
from vision.flaws import Flaw, blur_px
from vision.lens import Image
from vision.map import FARTHEST_M, Map
from vision.rows import Surface, judge_rows
from vision.scan import BESIDE, PLAIN, Scan, scan_picture
from vision.shape import UNSEEN_M
from vision.sightings import Sighting, Track, same_pose
from vision.window import ALONG, Band

SCAN_S, COMPARING_S = 0.012, 0.008  # the work of any frame, and the more of a new view
MOST_AIMS, MOST_BANDS = 12, 5
SAME_VIEW_M = 0.025
MOST_VERDICTS = 3  # for one view, which bounds its time
WIDEST_M = 0.09  # the rays measure a wider obstacle well, and the fitting network cannot
AS_GOOD = 1.1  # a view from the same place may seem a little worse, by the error in its pose
SUREST_VERDICT = 4.5  # log odds
PLAINLY_SEEN_M = 0.35  # from so near, what is not plain to see is unlikely to be there
END_ON = np.radians([55, 73]), (1.0, 0.5)  # a steep view shows little of a bolt but its head
HELD_OUT_M = 0.2  # the camera is seldom farther above the gripper that holds
LEARNT_AIM_RAD = math.radians(0.5)  # the row network bears with this much error


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame, and the five bodies' frames when it was taken."""

    image: Image
    frames: Array
    time_s: float
    moving: bool


@dataclass(frozen=True)
class Fix:
    """The robot's count of its place less the truth, by an obstacle that it knows."""

    landmark: float  # its foot, by the map
    error: float
    sigma: float
    odd: float = 0.006  # the likelihood of an error that is as often a mark's, or another edge's


@dataclass(frozen=True, eq=False)
class Percept:
    map: Map
    scan: Scan | None = None  # a flawed picture has none, and leaves the map as it was
    flaw: Flaw | None = None
    fix: Fix | None = None


def perceive(setup: Setup, old: Map, shot: Shot) -> Percept:
    picture, seen, edges = setup.lens.straighten(shot.image), old, None
    expected = expect(setup, shot.frames, old.aim or 0.0)
    if blur_px(picture, expected) > Quality.BLURRED_PX:
        return Percept(old, flaw=None if shot.moving else Flaw.BLURRED)
    last = old.bands[-1] if old.bands else None
    is_new = not shot.moving and not (last and last.is_like(expected))
    work.count(SCAN_S + COMPARING_S * is_new)
    chances = judge_rows(picture, expected)
    if not shot.moving and _is_upside_down(picture, chances, expected):
        return Percept(old, flaw=Flaw.UPSIDE_DOWN)
    unhidden = replace(expected, on_pole=expected.on_pole & (chances[:, Surface.POLE] > 0.5))
    if is_new and (edges := find_edges(setup, picture, unhidden)):
        seen = _aimed(setup, old, edges, bool(last and same_pose(last.view, expected.viewpoint)))
        expected = expect(setup, shot.frames, seen.aim or 0.0)
        if abs((seen.aim or 0.0) - (old.aim or 0.0)) > LEARNT_AIM_RAD:
            chances = judge_rows(picture, expected)
    scan = scan_picture(picture, chances, expected, shot.time_s, shot.moving)
    seen, fix = take_in(seen, scan)
    if is_new:
        seen = _compared(seen, Band.of(setup.lens, picture, expected, edges), shot.time_s)
    return Percept(seen.extended_by(scan), scan, fix=fix if is_new else None)


def take_in(old: Map, scan: Scan) -> tuple[Map, Fix | None]:
    """Each sighting revises a belief or begins one, and bare pole counts against the rest."""
    view, time_s, fix = scan.viewpoint, scan.time_s, None
    beliefs = [_faced_with(each, scan) for each in old.beliefs]
    unexplained = scan
    for sighting in scan.sightings:
        number = old.subject_of(sighting)
        if number is None:
            is_near = math.hypot(sighting.place - view.x, view.y) < FARTHEST_M
            is_new_ground = is_near and not old.coverage.is_vouched_for(sighting.place)
            if scan.moving or sighting.under is None or not is_new_ground:
                continue
            number = len(beliefs)
            beliefs.append(_new_belief(old, Track(time_s, sighting.place, 0.0)))
        belief = beliefs[number]
        if not belief.is_passed:
            belief = belief.with_sighting(_own_part(sighting, belief, old))
        elif sighting.foot and belief.is_landmark and not scan.moving:
            belief, found = _recognised(belief, sighting)
            fix = fix or found
        if sighting.under is not None and not scan.moving:
            plainest = np.nanmax(scan.suspicion[scan.rows_of(sighting)], initial=0.5)
            belief = _voted(belief, scan, float(vote(plainest)))
        beliefs[number], unexplained = belief, unexplained.explained_by(sighting)
    if not scan.moving:
        beliefs = [each if each.seen_s == time_s else _seen_past(each, scan) for each in beliefs]
    new = old.with_beliefs(beliefs, time_s)
    return (new if scan.moving else new.with_coverage_of(unexplained)), fix


def _new_belief(seen: Map, track: Track) -> Belief:
    was_seen_over = seen.coverage.is_bare_from_below(track.place + UNSEEN_M)
    return Belief(track, None, track.time_s, is_slight=was_seen_over)


def _is_upside_down(picture: Image, chances: Array, expected: Expected) -> bool:
    """Whether it shows far more of the pole where that is expected, once it is turned over."""
    pole = chances[expected.on_pole, Surface.POLE]
    enough = pole.sum() + len(pole) / 4
    if enough >= len(pole):
        return False
    turned = judge_rows(picture[::-1, ::-1].copy(), expected)
    return bool(turned[expected.on_pole, Surface.POLE].sum() > enough)


def _aimed(setup: Setup, old: Map, edges: PoleEdges, again: bool) -> Map:
    """It corrects earlier views too. One pose alone cannot show a knock."""
    shown = (old.aim or 0.0) + edges.aim_error, edges.doubt
    aims = (*old.aims[: len(old.aims) - again], shown)[-MOST_AIMS:]
    if is_knocked(setup, aim := aim_error(setup, aims)) and len(aims) == 1:
        return replace(old, aims=aims)
    turn = aim - (old.aim or 0.0)
    beliefs = tuple(each.turned(turn) for each in old.beliefs)
    bands = tuple(replace(each, view=each.view.turned(turn)) for each in old.bands)
    return replace(old, aim=aim, aims=aims, beliefs=beliefs, bands=bands)


def _faced_with(belief: Belief, scan: Scan) -> Belief:
    """The belief after this view, were it not sighted there."""
    view, time_s = scan.viewpoint, scan.time_s
    if belief.shape and not belief.is_passed and view.x - HELD_OUT_M > belief.keep_out.top(time_s):
        return replace(belief, is_passed=True, sightings=(), verdict=None)
    foot, reach = np.array([belief.track.at(time_s)]), belief.margin + PLACE_M
    said = float(vote(suspicion := scan.suspicion_at(foot + PLACE_M, reach)[0]))
    if suspicion < PLAIN and math.hypot(foot[0] - view.x, view.y) < PLAINLY_SEEN_M:
        said = min(said, -0.5)
    said *= float(np.interp(-view.bearing_to(foot[0], 0.0), *END_ON))
    return _voted(belief, scan, said) if said < 0 and not scan.moving else belief


def _seen_past(belief: Belief, scan: Scan) -> Belief:
    """A view that does not show an obstacle still fences it in, by the bare pole above it."""
    view, time_s, box = scan.viewpoint, scan.time_s, belief.likeliest
    foot = float(view.bearing_to(box.bottom(time_s) + box.margin, 0.0))
    corner = float(view.bearing_to(box.top(time_s) + box.margin, box.width + box.margin))
    end = float(view.bearing_to(belief.keep_out.top(time_s), 0.0))
    for span in (each for each in scan.spans if each.bare and each.high > foot):
        over = span.low if span.low > foot else corner
        if belief.sightings and over < span.high - BESIDE and (over < end or span.low < foot):
            low, high = span.low - view.axis, over - view.axis
            ray = high if over < end else None
            past = Sighting(time_s, view, False, low, high, None, ray, None, None, None)
            return replace(belief.with_sighting(past), seen_s=belief.seen_s)
    return belief


def _voted(belief: Belief, scan: Scan, said: float) -> Belief:
    """A view's vote is weighed by how well it could see, and replaces one that is no better."""
    view, foot = scan.viewpoint, belief.track.at(scan.time_s)
    slot, heard = int(slots_of(view, foot)), float(weight(view, foot))
    is_outdone = abs(belief.votes[slot]) > SUREST_VOTE * heard * AS_GOOD
    return belief if is_outdone else belief.with_vote(slot, heard * said)


def _own_part(sighting: Sighting, belief: Belief, seen: Map) -> Sighting:
    """An outline that runs on over the next obstacle does not end at this one's top."""
    low, high = belief.track.at(sighting.time_s), sighting.lands(sighting.high)
    feet = (each.track.at(sighting.time_s) for each in seen.beliefs if each is not belief)
    is_merged = any(low + SAME_OBSTACLE_M < foot < high < math.inf for foot in feet)
    return replace(sighting, top=None) if is_merged else sighting


def _recognised(belief: Belief, sighting: Sighting) -> tuple[Belief, Fix]:
    """It keeps its place on the map, and its margin takes in where it is now seen."""
    error = sighting.place - belief.track.place
    sigma = math.hypot(sighting.place_error, belief.shape.fence_error if belief.shape else 0.0)
    track = replace(belief.track, place_error=math.hypot(error, sighting.place_error) / 2)
    return replace(belief, track=track), Fix(track.place, error, sigma)


def _compared(old: Map, band: Band, time_s: float) -> Map:
    """Ask the fitting network about obstacles and suspect places that this view shows well."""
    here = band.view
    others = (
        b for b in old.bands if math.hypot(b.view.x - here.x, b.view.y - here.y) > SAME_VIEW_M
    )
    seen = replace(old, bands=(*others, band)[-MOST_BANDS:])
    places = middles(here.x, here.x + NEAR_M)
    suspects = places[seen.coverage.at(places) > SUSPECT].tolist()
    places_of_beliefs = []
    for each in seen.beliefs:
        low, high = each.track.at(time_s) - JUDGED_M, each.keep_out.top(time_s) + JUDGED_M
        suspects = [place for place in suspects if not low < place < high]
        is_large = each.is_measured and each.likeliest.width > WIDEST_M
        if not (each.is_passed or each.track.speed or is_large):
            # The window is lowered, if that leaves the next obstacle out of it.
            ends = (it.track.at(time_s) - ALONG[-1] - PLACE_M for it in seen.beliefs)
            lowered = (end for end in ends if 0 < each.track.place - end < JUDGED_M)
            places_of_beliefs.append(min(lowered, default=each.track.place))
    judged: list[float] = []
    for place in (*places_of_beliefs, *suspects):
        is_due = len(judged) < MOST_VERDICTS and all(abs(place - x) > JUDGED_M for x in judged)
        # A known obstacle that stands in a view's way would pass for a new one behind it.
        known = (it for it in seen.beliefs if it.is_sure or place not in places_of_beliefs)
        boxes = [it.likeliest for it in known if abs(it.track.at(time_s) - place) > JUDGED_M]
        bands = [each for each in seen.bands if not each.view.is_hidden(place, boxes, time_s)]
        if is_due and band in (views := views_of(bands, place)):
            seen = _with_verdict(seen, judge_window(views, place), time_s)
            judged.append(place)
    return seen


def _with_verdict(seen: Map, verdict: Verdict, time_s: float) -> Map:
    place = verdict.place
    said = float(np.clip(logit(verdict.stands), -SUREST_VERDICT, SUREST_VERDICT))
    foot = verdict.likeliest.bottom if verdict.is_fitting else place
    beliefs = list(seen.beliefs)
    own = [each for each in beliefs if abs(each.track.at(time_s) - foot) < SAME_OBSTACLE_M]
    end = verdict.likeliest.top + SAME_OBSTACLE_M / 2
    others = (each.track.at(time_s) for each in beliefs if each not in own)
    takes_in_another = any(foot < other < end for other in others)
    if verdict.stands < 0.5:
        flat = seen.coverage.with_compared(place - JUDGED_M, place + JUDGED_M, said)
        seen = replace(seen, coverage=flat)
    elif takes_in_another:  # which may be all that it saw standing
        verdict, said = replace(verdict, stands=0.5), 0.0
    elif verdict.is_fitting and not own:
        own = [_new_belief(seen, Track(time_s, foot, PLACE_M / 2))]
        beliefs += own
    for each in own[:1]:
        if not each.is_passed:
            sized = replace(each, verdict=verdict if verdict.is_fitting else None).refitted()
            beliefs[beliefs.index(each)] = sized.with_vote(COMPARED, said)
    return seen.with_beliefs(beliefs, time_s)

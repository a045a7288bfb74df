"""All the work on one frame, from its pixels to the map. A climb and `detect` both do it here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from config.tuning.vision import Edges, Faces, Fittings, Marks, Relief
from native import work
from planning.motion import Array
from planning.problem import Stance
from vision.aim import aim_error
from vision.edges import find_edges
from vision.expected import Setup, expect
from vision.face import Face, unroll
from vision.lens import Image
from vision.marks import bold_pattern_on, unproved_marks, with_doubts
from vision.relief import Stretch, compare_all, find_reliefs, with_reliefs
from vision.scan import Edge, Scan, scan_picture
from vision.sightings import SAME_VIEW_M, same_pose
from vision.tracker import Map, remember, update
from vision.verdicts import flat_stretches, is_among, judge_suspects, without_flats

PIXEL_S = 40e-9  # the work of a scan, for each pixel of its picture


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame, and the five bodies' frames when it was taken."""

    image: Image
    frames: Array
    time_s: float
    moving: bool


@dataclass(frozen=True, eq=False)
class Percept:
    """A frame's scan, and what is known with it."""

    scan: Scan
    map: Map
    faces: tuple[Face, ...]  # the latest views of the pole, to compare the next with


def perceive(
    setup: Setup,
    old: Map,
    scans: Sequence[Scan],
    faces: tuple[Face, ...],
    shot: Shot,
    grips: Stance,
) -> Percept:
    work.count(PIXEL_S * shot.image[..., 0].size)
    new = take_in(setup, old, scans, faces, shot)
    return replace(new, map=revise(new.map, remember(scans, new.scan, grips.lower), grips))


def take_in(
    setup: Setup, old: Map, scans: Sequence[Scan], faces: tuple[Face, ...], shot: Shot
) -> Percept:
    """The map gains only what the pixels add: the camera's aim, reliefs, marks and verdicts.

    All is kept as the calibration alone aims it, so that a better aim corrects every view.
    """
    picture = setup.lens.straighten(shot.image)
    expected = expect(setup, shot.frames, old.aim or 0.0)
    scan = Scan(shot.time_s, expected.viewpoint.turned(-(old.aim or 0.0)), shot.moving, ())
    # Frames from one pose are alike, so only the first few are gone into.
    earlier = sum(same_pose(scan, other) for other in scans[-Edges.FRAMES :])
    edges = None
    if not shot.moving and earlier < Edges.FRAMES:
        edges = find_edges(setup, picture, expected)
    if edges:
        scan = replace(scan, seen_axis=Edge(expected.viewpoint.axis + edges.aim_error, edges.doubt))
        old = replace(old, aim=aim_error(setup, [*scans, scan]))
        expected = expect(setup, shot.frames, old.aim or 0.0)
    aim = old.aim or 0.0
    read = scan_picture(picture, expected, shot.time_s, shot.moving)
    is_new = not (shot.moving or earlier)
    if is_new and (face := unroll(setup, picture, expected, edges, read)):
        face = face.turned(-aim)
        faces = _with_face(faces, face)
        if face in faces:
            old = _compared(old, faces)
    return Percept(replace(read.turned(-aim), seen_axis=scan.seen_axis), old, faces)


def revise(old: Map, scans: Sequence[Scan], grips: Stance) -> Map:
    """The map that `scans` support, as it corrects them."""
    new = update(old, corrected(scans, old), grips)
    oldest_s = min((scan.time_s for scan in scans), default=0.0)
    reliefs = tuple(relief for relief in new.reliefs if relief.time_s >= oldest_s)
    marks = tuple(mark for mark in new.marks if _is_in_question(mark, new, grips))
    verdicts = tuple(each for each in new.verdicts if each.utmost.top > grips.lower)
    # Until the pole has been found where the calibration puts it, no distance can be trusted.
    known_to = old.known_to if old.aim is None else new.known_to
    new = replace(new, doubted=with_doubts(new.doubted, marks))
    return replace(new, known_to=known_to, reliefs=reliefs, marks=marks, verdicts=verdicts)


def corrected(scans: Sequence[Scan], seen: Map) -> list[Scan]:
    """With the map's reliefs, by its aim, and without what it knows to be flat."""
    flats, aim = flat_stretches(seen.verdicts), seen.aim or 0.0
    return [without_flats(with_reliefs(scan, seen.reliefs).turned(aim), flats) for scan in scans]


def _with_face(faces: tuple[Face, ...], new: Face) -> tuple[Face, ...]:
    """Of two faces from one place, the newer stands, unless the other shows more of the pole.

    From a grip, g2 hides most of the pole once it has passed g1.
    """

    def is_beside(face: Face) -> bool:
        here, there = new.viewpoint, face.viewpoint
        return math.hypot(there.x - here.x, there.y - here.y) < SAME_VIEW_M

    if any(
        is_beside(face) and len(new.angles) < Faces.AS_MUCH * len(face.angles) for face in faces
    ):
        return faces
    return (*(face for face in faces if not is_beside(face)), new)[-Faces.KEPT :]


def _compared(old: Map, kept: Sequence[Face]) -> Map:
    aim = old.aim or 0.0
    faces = [face.turned(aim) for face in kept]
    comparisons = compare_all(faces)
    swept = _swept(old, faces)
    found = find_reliefs(faces, comparisons, swept)
    verdicts = judge_suspects(faces, found, old.verdicts, [*swept, *_too_large(old)])
    if found and (known := [each.likeliest for each in verdicts if each.stands > Fittings.STANDS]):
        found = find_reliefs(faces, comparisons, swept, known)
    earlier = [relief for relief in old.reliefs if relief.time_s < kept[0].time_s]
    reliefs = (*earlier, *(relief.turned(-aim) for relief in found))
    flats, still_to = flat_stretches(verdicts), min((low for low, _ in swept), default=math.inf)
    unproved = unproved_marks(faces, comparisons, old.marks, still_to)
    unproved += [verdict.likeliest.bottom for verdict in verdicts if not verdict.aside]
    marks = tuple(sorted({mark for mark in unproved if not is_among(mark, flats)}))
    doubted = with_doubts(old.doubted, bold_pattern_on(faces[-1]))
    return replace(old, reliefs=reliefs, marks=marks, verdicts=verdicts, doubted=doubted)


def _too_large(seen: Map) -> list[Stretch]:
    """The pole about obstacles that would overfill the fitting network's window."""
    boxes = (belief.likeliest for belief in seen.beliefs if belief.is_sure)
    return [
        (box.bottom() - Fittings.JUDGED_M, box.top() + Fittings.JUDGED_M)
        for box in boxes
        if box.width > Fittings.WIDEST_M
    ]


def _swept(seen: Map, faces: Sequence[Face]) -> list[Stretch]:
    """The pole that sliding obstacles may have hidden meanwhile, where no two views need agree."""
    times = faces[0].time_s, faces[-1].time_s
    return [
        (min(map(belief.track.at, times)) - belief.margin - Relief.LEAST_M, math.inf)
        for belief in seen.beliefs
        if belief.track.speed and belief.keep_out.top(times[0]) > faces[0].viewpoint.x
    ]


def _is_in_question(mark: float, seen: Map, grips: Stance) -> bool:
    """Whether it is still ahead of the robot, and is no part of an obstacle that is on the map."""
    spaces = ((belief.keep_out, belief.seen_s) for belief in seen.beliefs)
    taken = any(
        space.bottom(time_s) - Marks.AROUND_M < mark < space.top(time_s) + Marks.AROUND_M
        for space, time_s in spaces
    )
    return not taken and mark > grips.upper + Marks.REACHED_M

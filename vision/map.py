"""A pole's map: its obstacles, and how well the rest has been seen."""

import base64
import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from config.pole import MAX_POLE_MM
from planning.problem import Obstacle
from vision.belief import Belief, Suspect
from vision.coverage import CELL_M, CERTAIN, SLOTS, Coverage, middles
from vision.scan import Scan
from vision.shape import UNSEEN_M
from vision.sightings import Sighting
from vision.window import Band

FARTHEST_M = 0.8  # from a camera; nothing is concluded of the pole beyond
OVERLOOKED_M = 0.05  # what hides a stretch of pole, and stands out no farther, may be flown over
SEATING_M = 0.02  # beside a gripper, that it needs to take the same seat again
TOP_M = MAX_POLE_MM / 1e3
STEPS = 10  # to a unit of evidence, as it is stored


@dataclass(frozen=True)
class _Stored:
    __pydantic_config__ = ConfigDict(allow_inf_nan=False)

    known_to: float
    beliefs: tuple[Belief, ...]
    aim: float | None = None
    aims: tuple[tuple[float, float], ...] = ()
    coverage: str = ""
    suspects: tuple[Suspect, ...] = ()


@dataclass(frozen=True, eq=False)
class Map:
    known_to: float  # up to here the pole has been made out, or is kept out of
    coverage: Coverage
    beliefs: tuple[Belief, ...] = ()  # in order up the pole
    aim: float | None = None  # the camera's, less its calibration's, once the pole has shown it
    aims: tuple[tuple[float, float], ...] = ()  # what recent poses gave for that, with doubts
    bands: tuple[Band, ...] = ()  # the latest views, to compare the next with
    suspects: tuple[Suspect, ...] = ()  # what one view has shown and others have not

    @classmethod
    def start(cls, known_to: float, obstacles: Iterable[Obstacle] = ()) -> Self:
        """On the user's word, the pole has only these up to `known_to`."""
        known_to = min(known_to, TOP_M)
        bare = cls(known_to, Coverage.bare_to(known_to))
        return bare.with_beliefs((Belief.of(each, "map") for each in obstacles), 0.0)

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        return tuple(each.likeliest for each in self.beliefs if each.shape)

    @property
    def keep_out(self) -> tuple[Obstacle, ...]:
        return tuple(each.keep_out for each in self.beliefs)

    @property
    def glimpsed(self) -> tuple[Obstacle, ...]:
        """The keep-outs of what only one direction of view has shown."""
        return tuple(it.keep_out for it in self.beliefs if sum(vote > 0 for vote in it.votes) == 1)

    def subject_of(self, sighting: Sighting) -> int | None:
        """The number of the belief that it is a sighting of."""
        misfits = [each.misfit(sighting) for each in self.beliefs]
        return int(np.argmin(misfits)) if min(misfits, default=1) < 1 else None

    def with_felt(self, box: Obstacle) -> Self:
        """It may stand out past where it was met."""
        box = Obstacle.box(box.bottom(), box.height, max(box.width, UNSEEN_M))
        return self.with_beliefs((*self.beliefs, Belief.of(box, "touch")), 0.0)

    def held(self, low: float, high: float) -> Self:
        """A gripper sits on this stretch, so it is bare. With nothing new, it is the same map."""
        coverage = self.coverage.with_compared(low + SEATING_M, high - SEATING_M, CERTAIN)
        new, suspects = self.with_beliefs((each.held(low, high) for each in self.beliefs), 0.0), []
        for foot, height, width in new.suspects:
            top, below, above = foot + height, low - SEATING_M, high + SEATING_M
            if top < below + CELL_M or foot > above - CELL_M:
                suspects.append((foot, height, width))
                continue
            ends = (foot, below - foot, width), (above, top - above, width)
            suspects += [end for end in ends if end[1] > CELL_M]
        new = replace(new, coverage=coverage, suspects=tuple(suspects))
        is_same = (new.beliefs, new.suspects) == (self.beliefs, self.suspects)
        return self if is_same and np.array_equal(coverage.cells, self.coverage.cells) else new

    def with_beliefs(self, beliefs: Iterable[Belief], time_s: float) -> Self:
        """One that has been refuted bars nothing, but is avoided while there is a choice."""
        ordered = sorted(beliefs, key=lambda each: each.track.at(time_s))
        ordered = [each.beside(ordered) for each in ordered]
        suspects = sum((each.suspects for each in ordered if each.is_refuted), self.suspects)
        standing = [each for each in ordered if not each.is_refuted]
        standing = [each for each in standing if not any(map(each.is_part_of, standing))]
        feet = [each.track.at(time_s) for each in standing]
        suspects = tuple(s for s in suspects if not any(0 < x - s[0] < s[1] for x in feet))
        return replace(self, beliefs=tuple(standing), suspects=suspects)

    def with_coverage_of(self, scan: Scan) -> Self:
        view, coverage = scan.viewpoint, self.coverage
        places = middles(view.x - FARTHEST_M, view.x + FARTHEST_M)
        places = places[np.hypot(places - view.x, view.y) < FARTHEST_M]
        suspicion = scan.suspicion_at(places, CELL_M / 2)
        judged = ~np.isnan(suspicion)
        coverage = coverage.with_view(view, places[judged], suspicion[judged])
        return replace(self, coverage=coverage).extended_by(scan)

    def extended_by(self, scan: Scan) -> Self:
        """With `known_to` at the end of the unbroken stretch."""
        view, time_s = scan.viewpoint, scan.time_s
        farthest = view.x + math.sqrt(max(FARTHEST_M**2 - view.y**2, 0))
        stretches = [(low, min(high, farthest)) for low, high in scan.bare_stretches()]
        for space in (each.keep_out for each in self.beliefs if each.shape):
            stretches.append((space.bottom(time_s) - space.margin, space.top(time_s)))
        places = middles(self.known_to, self.known_to + 2 * FARTHEST_M)
        stretches += [
            (x - CELL_M / 2, x + CELL_M / 2) for x in places[self.coverage.at(places) < 0]
        ]
        # Only in passing something that slides does the camera get above what is known.
        known_to = end = view.x + OVERLOOKED_M if view.x > self.known_to else self.known_to
        owed = 0.0  # a gap is overlooked only once as much pole has been seen beyond it
        for low, high in sorted(stretches):
            if low <= end + OVERLOOKED_M * max(1.0, (low - view.x) / view.y) and high > end:
                owed, end = max(0.0, owed + 2 * max(low, end) - end - high), high
                known_to = known_to if owed else end
        return replace(self, known_to=float(known_to))

    def stored(self) -> dict[str, Any]:
        """As JSON, without the frames and sightings that it was made from."""
        steps = np.rint(STEPS * self.coverage.cells.T).astype(np.int8)
        coverage = base64.b64encode(zlib.compress(steps.tobytes())).decode()
        beliefs = tuple(replace(each, sightings=(), recalled=None) for each in self.beliefs)
        record = _Stored(self.known_to, beliefs, self.aim, self.aims, coverage, self.suspects)
        return dict(_STORED.dump_python(record, mode="json", exclude_defaults=True))

    @classmethod
    def loaded(cls, value: dict[str, Any]) -> Self:
        """Raises ValueError for what `stored` cannot have given."""
        if "ahead" in value:  # from release 0.2.0 or before, which kept no coverage
            passed = [each | {"is_passed": True} for each in value["passed"]]
            known_to = min(float(value["known_to"]), TOP_M)
            value = value | {"known_to": known_to, "beliefs": passed + value["ahead"]}
        record = _STORED.validate_python(value)
        try:
            packed = base64.b64decode(record.coverage)
            steps = zlib.decompressobj().decompress(packed, 2 * SLOTS * int(TOP_M / CELL_M))
        except zlib.error as error:
            raise ValueError(error) from None
        coverage = Coverage(np.frombuffer(steps, np.int8).reshape(-1, SLOTS).T / STEPS)
        beliefs = tuple(replace(each, recalled=each.shape) for each in record.beliefs)
        return cls(record.known_to, coverage, beliefs, record.aim, record.aims, (), record.suspects)


_STORED = TypeAdapter(_Stored)

"""The pole as it really stands: its size, lean, bending and friction, its obstacles and the ground.

The pole is one straight body, which lies along the tangent to the real pole at the robot's height.
The face that the robot climbs is at y = 0 all the way up, so a taper shows only at the back.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import mujoco
import numpy as np

from config.parts import GRIPPERS
from config.physics import GRAVITY
from config.pole import Pole, Section
from config.scenario import Obstacle, Point, Scenario
from simulation.build import SiteBuild
from simulation.contact_bits import GRIP_BITS, OBSTACLE_BIT, POLE_BIT
from simulation.fittings import solids_of
from simulation.springs import HALF_IMPEDANCE, POLE_SPRING
from simulation.world_format import Vector

POLE, GROUND = "the pole", "the ground"
GROUND_SOFTNESS_S = 0.03  # a hard ground would fling out a robot that is mounted partly within it
SLICK_PATCH_M = 0.03  # each way from where the gripper landed
THINNEST_MM = 1.0
DENSITY_KG_M3 = 600  # assumed: of wood, or of a metal tube taken as solid
SHORTEST_BEAM_M = 0.05
# Springs at a cantilever's two Gauss points give it its exact compliance at the tip.
GAUSS_POINTS = (0.5 - 0.5 / math.sqrt(3), 0.5 + 0.5 / math.sqrt(3))
BENDS = {"out": ([0, 1, 0], [0, 0, 1]), "sideways": ([0, 0, 1], [0, -1, 0])}  # shift, turn


def downward(pole: Pole, site: SiteBuild) -> np.ndarray:
    """The direction of gravity, in the frame of the pole's foot."""
    toward, sideways = np.tan(np.radians(np.add(pole.lean_deg, site.lean_deg)))
    return np.array([-1, toward, sideways]) / math.hypot(1, toward, sideways)


def true_section(pole: Pole, site: SiteBuild, at_m: float) -> Section:
    across, depth = (max(mm + site.size_error_mm, THINNEST_MM) for mm in pole.size_at(at_m * 1e3))
    return Section(across, depth, pole.diameter_mm is not None)


def surveyed_wrongly(scenario: Scenario, site: SiteBuild, seed: int) -> Scenario:
    """With each obstacle where it really is along the pole, which is not quite as on the map."""
    rng = np.random.default_rng([seed, *b"survey"])
    errors_mm = site.survey_error_mm * rng.uniform(-1, 1, len(scenario.obstacles))
    obstacles = tuple(map(Obstacle.moved, scenario.obstacles, errors_mm.tolist()))
    return scenario.model_copy(update={"obstacles": obstacles})


def add_pole(spec: mujoco.MjSpec, scenario: Scenario, site: SiteBuild) -> None:
    pole = scenario.pole
    spec.option.gravity = GRAVITY * downward(pole, site)
    ground = spec.worldbody.add_geom(name=GROUND, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    ground.contype, ground.conaffinity = OBSTACLE_BIT, 0
    ground.solref, ground.priority = [GROUND_SOFTNESS_S, 1], 1
    mujoco.mju_quatZ2Vec(ground.quat, -downward(pole, site))
    body = spec.worldbody.add_body(name=POLE)
    # Each gripper on a tapered pole meets a cylinder of its own, which `TruePole` keeps to size.
    tapered = pole.top_diameter_mm is not None
    for bits in GRIP_BITS if tapered else [sum(GRIP_BITS)]:
        geom = body.add_geom(contype=bits, conaffinity=0)
        geom.contype |= POLE_BIT if bits & GRIP_BITS[0] else 0
        geom.type = mujoco.mjtGeom.mjGEOM_CAPSULE if pole.diameter_mm else mujoco.mjtGeom.mjGEOM_BOX
        thickest_m = max((0, pole.length_mm / 1e3), key=lambda at_m: pole.size_at(at_m * 1e3))
        geom.pos, geom.size = _shape(pole, site, thickest_m)
        if pole.diameter_mm:
            mujoco.mju_quatZ2Vec(geom.quat, [1, 0, 0])
    if site.pole_modulus_gpa:
        _let_it_bend(spec, body, pole)
    for number, obstacle in enumerate(scenario.obstacles, 1):
        _add_obstacle(spec, f"obstacle {number}", obstacle, pole)


class TruePole:
    """Keeps the model's pole right for where the grippers are."""

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        scenario: Scenario,
        site: SiteBuild,
        friction: float,
    ) -> None:
        self._model, self._data, self._site = model, data, site
        self._pole, self._friction = scenario.pole, friction
        self._patches = scenario.patches
        self.slick_patches: list[tuple[float, float]] = []  # left by faults: place, friction
        body = model.body(POLE)
        body.invweight0[:] = 0  # so that its contacts are as firm as those of a rigid pole
        self._rotation, self._origin = data.xmat[body.id], data.xpos[body.id]
        self._geoms = range(body.geomadr[0], body.geomadr[0] + body.geomnum[0])
        model.geom_sameframe[self._geoms] = 0
        self._bend_dofs = slice(body.dofadr[0], body.dofadr[0] + body.dofnum[0])
        self._beam_m = 0.0
        self._pads = [
            [i for i in range(model.ngeom) if model.geom(i).name.startswith(f"{name}.pad.")]
            for name in GRIPPERS
        ]
        self.frictions = [friction, friction]  # under each gripper
        model.geom_friction[:, 0] = friction
        speeds = {
            model.body(f"obstacle {number}").id: obstacle.speed_mm_s / 1e3
            for number, obstacle in enumerate(scenario.obstacles, 1)
        }
        self._moving = [(body, speed) for body, speed in speeds.items() if speed]
        self.still_obstacles = {body for body, speed in speeds.items() if not speed}
        self.has_moving_obstacles = bool(self._moving)
        self.is_round = scenario.pole.diameter_mm is not None
        self.bends = site.pole_modulus_gpa is not None

    def turned(self, vector: Sequence[float]) -> Vector:
        """From the frame of its foot into its own."""
        x, y, z = vector
        if not self.bends:
            return x, y, z
        a, b, c, d, e, f, g, h, i = self._rotation.tolist()
        return a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z

    def placed(self, point: Sequence[float]) -> Vector:
        """Likewise."""
        (x, y, z), (along, out, aside) = point, self._origin.tolist()
        return self.turned((x - along, y - out, z - aside))

    def radius_m(self, at_m: float) -> float:
        """Half of its thickness from front to back."""
        return self._pole.size_at(at_m * 1e3)[1] / 2e3

    def section(self, at_m: float) -> Section:
        return true_section(self._pole, self._site, at_m)

    def move_obstacles(self) -> None:
        for body, speed in self._moving:
            self._model.body_pos[body, 0] = speed * self._data.time

    def remove_ground_above(self, place: np.ndarray) -> None:
        """A world of format 1 had no ground, so a robot that fell in one lies far below it."""
        if place @ self._model.opt.gravity > 0:
            self._model.geom(GROUND).contype = 0

    def steady(self, share: float) -> None:
        """Take this share of the speed out of its sway."""
        self._data.qvel[self._bend_dofs] *= 1 - share

    def follow(self, grips_m: Sequence[float], load_at_m: float) -> None:
        """Give it the size and friction that it has at each gripper, and its stiffness."""
        model = self._model
        if self._pole.top_diameter_mm is not None:
            for geom, at_m in zip(self._geoms, grips_m, strict=True):
                model.geom_pos[geom], model.geom_size[geom] = _shape(self._pole, self._site, at_m)
        if self._patches or self.slick_patches:
            for side, at_m in enumerate(grips_m):
                if (friction := self._friction_at(at_m)) != self.frictions[side]:
                    self.frictions[side] = model.geom_friction[self._pads[side], 0] = friction
        if self.bends and abs(load_at_m - self._beam_m) > 0.002 * self._beam_m:
            self._beam_m = min(max(load_at_m, SHORTEST_BEAM_M), self._pole.length_mm / 1e3)
            self._stiffen()

    def _friction_at(self, at_m: float) -> float:
        near = [mu for place, mu in self.slick_patches if abs(place - at_m) < SLICK_PATCH_M]
        patches = (it for it in self._patches if 0 <= at_m * 1e3 - it.bottom_mm <= it.height_mm)
        return min(near + [patch.friction for patch in patches], default=self._friction)

    def _stiffen(self) -> None:
        """Two hinges of 2EI/L at the Gauss points hold a straight body as two springs of 6EI/L³."""
        model, length = self._model, self._beam_m
        across, depth = (mm / 1e3 for mm in self._pole.size_at(length * 1e3 * GAUSS_POINTS[0]))
        shape = math.pi / 64 if self._pole.diameter_mm else 1 / 12
        moments = {"out": shape * across * depth**3, "sideways": shape * depth * across**3}
        for way, moment in moments.items():
            rigidity = (self._site.pole_modulus_gpa or 0) * 1e9 * moment
            for number, point in enumerate(GAUSS_POINTS):
                tendon = model.tendon(f"pole.{way}.{number}").id
                model.wrap_prm[model.tendon_adr[tendon] + 1] = point * length
                model.tendon_invweight0[tendon] = POLE_SPRING.invweight(length**3 / 6 / rigidity)


def _shape(pole: Pole, site: SiteBuild, at_m: float) -> tuple[list[float], list[float]]:
    """The centre and MuJoCo's size of a straight pole that is like this one at `at_m`."""
    across, depth = (mm / 1e3 for mm in true_section(pole, site, at_m)[:2])
    half_length = pole.length_mm / 2e3
    centre = [half_length, -depth / 2, 0]
    if pole.diameter_mm:
        return centre, [depth / 2, half_length, 0]
    return centre, [half_length, depth / 2, across / 2]


def _let_it_bend(spec: mujoco.MjSpec, body: mujoco.MjsBody, pole: Pole) -> None:
    across, depth = np.array(pole.size_mm) / 1e3
    length = pole.length_mm / 1e3
    body.explicitinertial = True
    body.mass = DENSITY_KG_M3 * across * depth * length * (math.pi / 4 if pole.diameter_mm else 1)
    body.ipos = [length / 2, -depth / 2, 0]
    body.inertia = body.mass * (np.array([0, 1, 1]) * length**2 + across * depth) / 12
    body.gravcomp = 1  # its lean was measured with its own weight already on it
    for way, (shift, _) in BENDS.items():
        body.add_joint(name=f"pole.{way}", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=shift)
    for way, (_, turn) in BENDS.items():
        body.add_joint(name=f"pole.{way}.turn", axis=turn)
        for number, point in enumerate(GAUSS_POINTS):
            deflection = spec.add_tendon(name=f"pole.{way}.{number}")
            deflection.wrap_joint(f"pole.{way}", 1)
            deflection.wrap_joint(f"pole.{way}.turn", point)
            spring = spec.add_equality(type=mujoco.mjtEq.mjEQ_TENDON, name1=deflection.name)
            spring.solref, spring.solimp = POLE_SPRING.solref, HALF_IMPEDANCE
            spring.data[:5] = 0


def _add_obstacle(spec: mujoco.MjSpec, name: str, obstacle: Obstacle, pole: Pole) -> None:
    body = spec.body(POLE).add_body(name=name)
    for index, corners in enumerate(_convex_pieces(obstacle, pole)):
        centre = corners.mean(0)  # vertices are single precision, so keep them near zero
        mesh = spec.add_mesh(name=f"{name}.{index}", uservert=(corners - centre).ravel())
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=mesh.name,
            pos=centre,
            contype=OBSTACLE_BIT,
            conaffinity=0,
        )


def _convex_pieces(obstacle: Obstacle, pole: Pole) -> list[np.ndarray]:
    """The corners of each."""
    if obstacle.kind != "box":
        return [solid.corners for solid in solids_of(obstacle, pole)]
    across, thickness = pole.size_at(min(along for along, _ in obstacle.outline_mm))
    depth = obstacle.depth_mm
    pieces = list(_trapezoids(obstacle.outline_mm))
    if obstacle.collar:
        depth = across + 2 * max(out for _, out in obstacle.outline_mm)
        pieces = [[*piece, *((x, -thickness - y) for x, y in piece)] for piece in pieces]
    sides = -depth / 2, depth / 2
    return [np.array([(x, y, z) for x, y in piece for z in sides]) / 1e3 for piece in pieces]


def _trapezoids(outline: tuple[Point, ...]) -> Iterator[list[Point]]:
    """Cut a polygon into convex slices, since MuJoCo collides only convex shapes."""
    edges = [sorted(edge) for edge in pairwise((*outline, outline[0]))]
    for low, high in pairwise(sorted({x for x, _ in outline})):
        crossings = [
            [(x, y0 + (y1 - y0) * (x - x0) / (x1 - x0)) for x in (low, high)]
            for (x0, y0), (x1, y1) in edges
            if x0 <= low and high <= x1
        ]
        crossings.sort(key=lambda ends: ends[0][1] + ends[1][1])
        for inner, outer in zip(crossings[::2], crossings[1::2], strict=True):
            if high - low > 0.05:
                yield [*inner, *outer]

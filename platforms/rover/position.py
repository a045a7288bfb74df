"""Position kinematics: close the six loops for a pose of the body."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from config.errors import InputError
from platforms.rover.ground import Ground, normal, tangent
from platforms.rover.joints import contact_joint, leg_frames
from platforms.rover.robot import LEGS, RoverBody
from platforms.rover.touchdown import touch_down
from platforms.screws import Array, apply, inverse


class UnreachableLeg(InputError):
    """Some wheels cannot be put on the ground. `legs` holds their numbers, from 1."""

    def __init__(self, stuck: NDArray[np.bool_], pose: Array, trouble: str) -> None:
        self.legs = tuple(int(leg) + 1 for leg in np.flatnonzero(stuck))
        names = ", ".join(f"leg {leg} ({LEGS[leg - 1]})" for leg in self.legs)
        super().__init__(f"With the body at x = {pose[0, 3]:z.3f} m, {names} {trouble}")


@dataclass(frozen=True, eq=False)
class Posture:
    """Every joint of the six loops. Angles are (..., 6), in radians, with one for each leg."""

    body: RoverBody
    pose: Array
    shoulder: Array  # q
    hub: Array  # φ
    contact: Array  # (..., 6, 3)
    slope: Array  # of the ground at the contact
    ground_radius: Array  # infinite on a straight face, and 0 on a crest
    heading: Array  # ψ
    camber: Array  # ξ

    def frames(self) -> tuple[Array, ...]:
        return leg_frames(self.body, self.pose, self.shoulder, self.hub)

    def loop(self) -> Array:
        """The product of the matrices around each loop, which is the identity."""
        ground_side = contact_joint(self.contact, self.slope, self.heading, self.camber)
        return self.frames()[-1] @ inverse(ground_side)


def leg_contacts(body: RoverBody, ground: Ground, pose: Array) -> Array:
    """Shoulder angle, ground slope and ground radius, (3, ..., 6); NaN for a leg out of reach."""
    poses = pose.reshape(-1, 4, 4)
    rows = np.array([touch_down(body, leg, ground.under(leg), poses) for leg in range(len(LEGS))])
    return rows.T.reshape(3, *pose.shape[:-2], len(LEGS))


def rover_posture(body: RoverBody, ground: Ground, pose: Array) -> Posture:
    """Inverse position kinematics: the joints that hold the body at `pose`, (..., 4, 4)."""
    shoulder, slope, ground_radius = leg_contacts(body, ground, pose)
    stuck = np.isnan(shoulder).reshape(-1, len(LEGS))
    if stuck.any():
        first = stuck.any(axis=1).argmax()
        raise UnreachableLeg(
            stuck[first],
            pose.reshape(-1, 4, 4)[first],
            "cannot reach: the ground is too far or too near. Lengthen body.link_mm, change "
            "body.stance_deg, or ease the tilt or the ground.",
        )
    rotation, up = pose[..., None, :3, :3], normal(slope)
    seen, axle = apply(rotation.mT, up), rotation[..., 1]
    hub = np.arctan2(seen[..., 0], seen[..., 2]) - shoulder
    return Posture(
        body,
        pose,
        shoulder,
        hub,
        contact=leg_frames(body, pose, shoulder, hub)[-1][..., :3, 3],
        slope=slope,
        ground_radius=ground_radius,
        heading=np.arctan2(-(axle * tangent(slope)).sum(-1), axle[..., 1]),
        camber=np.arcsin((axle * up).sum(-1)),
    )

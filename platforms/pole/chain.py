"""The pole climber as a general serial chain, in three dimensions."""

import numpy as np

from config.robot import JOINTS, Robot
from planning.kinematics import Chain
from planning.loads import centres_of_mass
from platforms import dynamics, screws


def held_chain(robot: Robot, holder: int) -> dynamics.Chain:
    """The chain from the holder outward. Held by g2, its joints run from j3 to j0."""
    home = Chain.of(robot).frames(np.zeros(4), holder, 0.0)
    order = slice(None, None, -1 if holder else 1)
    bodies = [
        dynamics.Body(body.mass_kg, (*centre, 0.0), body.inertia_kg_m2)
        for body, centre in zip(robot.bodies, centres_of_mass(robot, home), strict=True)
    ][order]
    joints = np.pad(home[1:, :2], ((0, 0), (0, 1)))[order]
    twists = screws.revolute((0.0, 0.0, -1.0 if holder else 1.0), joints)
    armatures = np.array(robot.servo.each("armature_kg_m2", JOINTS))[order]
    return dynamics.Chain(twists, tuple(bodies[1:]), bodies[0], armatures)

"""Stiff springs as MuJoCo's soft constraints, which stay stable at any stiffness.

An ordinary spring is integrated explicitly, and between light parts it chatters unless the step is
far shorter than 2 ms. A constraint pushes with (a_ref - a) / R, where a_ref = -b v - k r. With
b = 1 / step and k = b / tau, that is a backward Euler step of a spring of stiffness k / R, damped
with the time constant tau. At an impedance of one half, R is the constraint's `invweight0`.
"""

from dataclasses import dataclass

TIMESTEP_S = 0.002
STEP_S = 2 * TIMESTEP_S  # of the servos and the chips
HALF_IMPEDANCE = (0.5, 0.5, 0.001, 0.5, 2.0)


@dataclass(frozen=True)
class Spring:
    damping_s: float  # damping over stiffness; at least one step

    @property
    def solref(self) -> tuple[float, float]:
        """MuJoCo divides each of these by the impedance, and reads their signs as 'direct'."""
        return -0.5 / (TIMESTEP_S * self.damping_s), -0.5 / TIMESTEP_S

    def invweight(self, compliance: float) -> float:
        return compliance / (TIMESTEP_S * self.damping_s)


# Assumed. They damp a swinging arm by about 10% of critical, and a swaying pole by about 3%.
JOINT_SPRING = Spring(damping_s=0.004)
POLE_SPRING = Spring(damping_s=0.006)
PAD_SPRING = Spring(damping_s=0.008)

"""How one simulated robot differs from its robot file. The controller is told none of this."""

from dataclasses import dataclass

PerServo = tuple[float, ...]  # j0, j1, j2, j3, g1, g2


@dataclass(frozen=True)
class Build:
    """A horn settles at gain * (the angle its pulse stands for) + horn_offset_deg."""

    horn_offset_deg: PerServo = (0.0,) * 6
    gain: PerServo = (1.0,) * 6  # negative for a reversed servo
    backlash_deg: PerServo = (0.0,) * 6
    strength: PerServo = (1.0,) * 6
    mass_scale: float = 1.0
    friction_scale: float = 1.0
    lean_deg: tuple[float, float] = (0.0, 0.0)  # of the pole's top: toward the robot, sideways

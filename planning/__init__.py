"""Kinematics, dynamics and climb planning: values in, values out, in SI units."""

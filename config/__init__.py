"""Typed robot, scenario and calibration settings, and the bundled files."""

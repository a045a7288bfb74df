"""Cameras: USB, CSI and video files, read without ever blocking the caller."""

"""Chips, buses and cameras."""

"""Outlines at any time between two observations."""

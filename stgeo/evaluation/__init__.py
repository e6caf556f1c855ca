"""Simulated outlines and the thesis's test protocol."""

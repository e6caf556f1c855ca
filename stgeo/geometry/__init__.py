"""Outlines as shapes on the ground. Knows no time, id or file."""

"""Splits, merges, appearances and disappearances."""

"""Thresholds and rules on the steps table. Knows no registration."""

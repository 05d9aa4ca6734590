"""Diffs and tolerances, across the suite and over time."""

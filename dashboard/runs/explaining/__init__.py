"""Asks workers to name the operator behind a diff, and keeps their answers."""

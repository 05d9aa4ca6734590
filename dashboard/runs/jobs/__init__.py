"""Handing jobs to workers, and taking them back from workers that die."""

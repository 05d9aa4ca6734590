"""Runs and workers, as pages and the terminal show them."""

"""Storing results, and keeping states and call sites in step with them."""

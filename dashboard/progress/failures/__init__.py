"""Why tests fail: blockers, flakiness, and differences between runs."""

"""Who has a failure, and what is known about it. None of it changes a state."""

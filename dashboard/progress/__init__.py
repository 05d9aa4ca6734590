"""What the states add up to."""

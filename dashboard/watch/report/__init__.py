"""What happened between two dates."""

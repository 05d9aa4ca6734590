"""What git says about enabled modes and written tolerances, commit by commit."""

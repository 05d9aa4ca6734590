"""GitHub, which is optional. Only this package talks to it."""

"""Progress over the commits of the tracked branch."""

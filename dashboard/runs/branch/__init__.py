"""Following the tracked branch as its files move and change."""

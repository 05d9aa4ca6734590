"""Pages, charts, the workers' API and commands."""

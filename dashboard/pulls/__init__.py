"""A pull request against its base, and GitHub."""

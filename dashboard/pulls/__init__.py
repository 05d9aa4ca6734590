"""Checks, which compare a pull request with its base, and the link to GitHub."""

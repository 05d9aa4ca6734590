"""The recent commits against what ran at each, for the site and for one test."""

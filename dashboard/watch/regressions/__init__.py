"""Tests that were migrated and now are broken, and the commits that may have done it."""

"""Follows a tree's CMake lists to find the tests that they register. Nothing is executed."""

"""Finds the commit at which a test began to fail, or its diff grew."""

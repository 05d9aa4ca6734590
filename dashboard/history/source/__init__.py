"""Reads tests from their source, and never executes any of it. No database."""

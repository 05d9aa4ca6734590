"""Writes the change that enables ready tests. It reads source, and never imports it."""

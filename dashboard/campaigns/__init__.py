"""A named set of tests with a target mode, and who works on which of its files."""

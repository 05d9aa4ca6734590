"""Choosing tests: the filter, the search language, and the rows that they select."""

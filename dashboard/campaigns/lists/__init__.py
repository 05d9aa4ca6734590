"""Reads a list of tests as engineers keep one: lines, a spreadsheet, a tracking issue."""

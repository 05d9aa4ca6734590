"""How Paddle's own CI launches a test file, and what its harnesses' names mean.

The probe imports this package for `harnesses`, so this file imports nothing.
"""

"""Runs inside Paddle's interpreter: standard library and numpy only, Python 3.8+."""

"""The demo's repository: small tests in the manner of Paddle's, with a few PR-style commits."""

from dashboard.example.repository import build

__all__ = ["build"]

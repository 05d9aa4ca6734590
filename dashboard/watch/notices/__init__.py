"""Tells people what happened, at the addresses that an administrator has set."""

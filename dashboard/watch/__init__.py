"""Keeps watch unattended: what broke, which commit broke it, who has it, and who is told."""

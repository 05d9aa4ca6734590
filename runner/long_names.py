"""Shortens a generated name that is too long for a database's index."""

import hashlib

MAX_BYTES = 1000  # PostgreSQL indexes about 2,700 bytes, which a class and a method share
KEPT = 200  # characters


def shortened(name: str) -> str:
    """The same for the same name, different for different ones, and a short name as it is."""
    if len(name) <= KEPT or len(data := name.encode(errors="backslashreplace")) <= MAX_BYTES:
        return name
    return f"{name[:KEPT]}…{hashlib.sha256(data).hexdigest()[:16]}"

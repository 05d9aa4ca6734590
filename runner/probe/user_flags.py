"""Whether the flags of a user's mode are in force. A test or its harness may change them."""

from __future__ import annotations

import os
from contextlib import suppress

import paddle

from .flag_values import meaning

wanted: dict[str, str] = {}


def changed() -> list[str]:
    """The names of the flags that no longer have their values."""
    return [name for name, value in wanted.items() if not _has_value(name, value)]


def _has_value(name: str, text: str) -> bool:
    try:
        value = paddle.get_flags(name)[name]
    except ValueError:  # Paddle does not export it, and reads it from the environment
        value = os.environ.get(name)
        return value is not None and meaning(value) == meaning(text)
    if isinstance(value, bool):
        return value is meaning(text)
    with suppress(ValueError):
        return bool(value == type(value)(text))
    return False

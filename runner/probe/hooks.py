"""Ways to stand between a caller and Paddle, numpy or a harness."""

from __future__ import annotations

import functools
import os
from contextlib import contextmanager
from typing import Any, Callable, Iterator, Mapping

Function = Callable[..., Any]
_MISSING = object()


def wrap(owner: Any, name: str, hook: Function) -> None:
    """Route `owner.name(...)` through `hook(original, ...)`, if this version has that name."""
    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return hook(original, *args, **kwargs)

    setattr(owner, name, wrapper)


@contextmanager
def overridden(owner: Any, **values: Any) -> Iterator[None]:
    before = {name: vars(owner).get(name, _MISSING) for name in values}
    vars(owner).update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is _MISSING:
                vars(owner).pop(name, None)
            else:
                vars(owner)[name] = value


@contextmanager
def environment(values: Mapping[str, str | None]) -> Iterator[None]:
    """Set variables for a while. None unsets one: Paddle takes even "0" as on in places."""
    before = {name: os.environ.get(name) for name in values}
    set_environment(values)
    try:
        yield
    finally:
        set_environment(before)


def set_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def do_nothing(*args: Any, **kwargs: Any) -> None:
    pass

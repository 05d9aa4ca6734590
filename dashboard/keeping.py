"""Keeps in memory the figures that are slow to work out, for as long as they hold."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Versioned:
    """Stands for some of the stored data."""

    def version(self) -> Hashable | None:
        """A value that changes with that data, or None while no such value can be had.

        It is read from the data, so no writer has to clear anything.
        """
        raise NotImplementedError


def kept(most: int = 16) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Keep a function's answers until the version of one of its positional arguments changes.

    It may read only its arguments and the data that they stand for. Nobody may change its answer.
    """

    def decorate(compute: Callable[P, T]) -> Callable[P, T]:
        def anew(versions: object, *args: Any, **kwargs: Any) -> T:
            return compute(*args, **kwargs)

        at: Callable[..., T] = lru_cache(most)(anew)

        @wraps(compute)
        def figure(*args: P.args, **kwargs: P.kwargs) -> T:
            versions = versions_of(args)
            return compute(*args, **kwargs) if None in versions else at(versions, *args, **kwargs)

        return figure

    return decorate


def versions_of(args: tuple[object, ...]) -> tuple[Hashable | None, ...]:
    return tuple(arg.version() for arg in args if isinstance(arg, Versioned))

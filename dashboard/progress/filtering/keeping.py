"""Figures of a whole suite, which many pages share, and which only new results change."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from dashboard.progress.filtering.filter import Filter

P = ParamSpec("P")
T = TypeVar("T")
Figure = Callable[Concatenate[Filter, P], T]


def kept(most: int = 16) -> Callable[[Figure[P, T]], Figure[P, T]]:
    """Keep a function's answers in memory until the filter's version changes.

    It may read only its arguments, the filter's cells and what is stored with them. Nobody may
    change its answer. A search is not kept: its tests change with no new result, as on a triage.
    """

    def decorate(compute: Figure[P, T]) -> Figure[P, T]:
        @lru_cache(maxsize=most)
        def at(version: object, *args: Any, **kwargs: Any) -> T:
            return compute(*args, **kwargs)

        @wraps(compute)
        def figure(chosen: Filter, /, *args: P.args, **kwargs: P.kwargs) -> T:
            if chosen.terms:
                return compute(chosen, *args, **kwargs)
            return at(chosen.version(), chosen, *args, **kwargs)

        return figure

    return decorate

"""Figures of a whole suite, which many pages share, and which only new results change."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

if TYPE_CHECKING:
    from dashboard.progress.filtering.filter import Filter

P = ParamSpec("P")
T = TypeVar("T")
Figure = Callable[Concatenate["Filter", P], T]


def kept(most: int = 16) -> Callable[[Figure[P, T]], Figure[P, T]]:
    """Keep a function's answers in memory until the filter's version changes.

    It may read only its arguments, the files at the tip, and the cells and what is stored with
    them. Nobody may change its answer.
    """

    def decorate(compute: Figure[P, T]) -> Figure[P, T]:
        def anew(version: object, *args: Any, **kwargs: Any) -> T:
            return compute(*args, **kwargs)

        at: Callable[..., T] = lru_cache(most)(anew)

        @wraps(compute)
        def figure(chosen: "Filter", /, *args: P.args, **kwargs: P.kwargs) -> T:
            if not chosen.asks_only_cells:
                return compute(chosen, *args, **kwargs)
            return at((chosen.version(), *chosen.terms), chosen, *args, **kwargs)

        return figure

    return decorate

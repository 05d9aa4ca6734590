"""Measured figures as text. "Not measured" is never 0."""

import math
from decimal import ROUND_CEILING, Context
from typing import Protocol

from django.utils.translation import gettext as _

from dashboard.progress.overview.totals import StateCounts


class Applied(Protocol):
    @property
    def atol(self) -> float | None: ...

    @property
    def rtol(self) -> float | None: ...


def figure(number: float | None) -> str:
    if number is None:
        return _("not measured")
    if math.isfinite(number):
        return f"{number:.3g}"
    return "NaN" if math.isnan(number) else "Infinity"


def share(used: float | None) -> str:
    """The share of a tolerance that was used. Just over the limit must not round to 100%."""
    if used is None or not math.isfinite(used):
        return figure(used)
    if used > 1:
        return f"{used:.3g}×" if used >= 1.01 else _("just over 100%")
    return f"{100 * used:.3g}%"


def at_least(tolerance: float) -> str:
    """A tolerance rounded up, past float32's own rounding, so that the figure would pass."""
    context = Context(prec=3, rounding=ROUND_CEILING)
    return figure(float(context.create_decimal_from_float(tolerance * (1 + 1e-6))))


def tolerance(applied: Applied) -> str:
    if not (applied.atol or applied.rtol):
        return _("exact equality")
    return f"atol {figure(applied.atol)}, rtol {figure(applied.rtol)}"


def percent(tally: StateCounts) -> str:
    return percent_of(tally.migrated, tally)


def percent_of(tests: int, tally: StateCounts) -> str:
    if (whole := tally.percent_of(tests)) is None:
        return _("not measured")
    return "<1%" if tests and not whole else f"{whole}%"

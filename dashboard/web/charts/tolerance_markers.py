"""Marks where a tolerance changed, as it was applied and as it is written.

The limit alone would hide a change to whichever of atol and rtol is by far the smaller part of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from django.utils.translation import gettext as _

from dashboard.grouping import grouped
from dashboard.history.models import ToleranceChange
from dashboard.progress.numerics.tolerance_history import Series
from dashboard.web.figures import figure

MAX_HOVERED = 8


class AppliedChange(NamedTuple):
    parameter: str
    old: float
    new: float

    @property
    def label(self) -> str:
        if not (self.old and self.new):
            return str(self)
        sign = "×" if self.new > self.old else "÷"
        return f"{self.parameter} {sign}{max(self.new / self.old, self.old / self.new):,.4g}"

    def __str__(self) -> str:
        return f"{self.parameter} {figure(self.old)} → {figure(self.new)}"


@dataclass(frozen=True)
class Marker:
    x: float  # between two columns
    applied: dict[AppliedChange, list[str]]  # with the modes in which it was seen
    written: list[ToleranceChange]

    @property
    def label(self) -> list[str]:
        steps = list(dict.fromkeys(change.step for change in self.written))
        more = f" +{len(steps) - 1}" if steps[1:] else ""
        applied = ", ".join(dict.fromkeys(change.label for change in self.applied))
        return list(filter(None, [f"{steps[-1]}{more}" if steps else "", applied]))

    @property
    def hover(self) -> list[str]:
        applied = [f"{', '.join(modes)}: {change}" for change, modes in self.applied.items()]
        return applied + [
            f"{change.step} {change.step.title[:60]}: {change.parameter} "
            + " → ".join(
                _("exact") if value is None else figure(value) for value in (change.old, change.new)
            )
            for change in self.written[-MAX_HOVERED:]
        ]

    @property
    def url(self) -> str:
        return self.written[-1].step.get_absolute_url() if self.written else ""


def markers(series: Series, written: dict[float, list[ToleranceChange]]) -> list[Marker]:
    applied: dict[float, dict[AppliedChange, list[str]]] = {}
    for (x, change), own in grouped(applied_changes(series), lambda each: each[:2]).items():
        applied.setdefault(x, {})[change] = [mode for *_, mode in own]
    return [Marker(x, applied.get(x, {}), written.get(x, [])) for x in sorted({*applied, *written})]


def applied_changes(series: Series) -> Iterator[tuple[float, AppliedChange, str]]:
    for mode, points in series.items():
        checks = [(index, point.comparison) for index, point in points.items() if point.comparison]
        for (_index, before), (index, after) in pairwise(checks):
            for name in ("atol", "rtol"):
                change = AppliedChange(name, getattr(before, name), getattr(after, name))
                if figure(change.old) != figure(change.new):
                    yield index - 0.5, change, mode

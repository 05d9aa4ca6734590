"""Keep the worst comparison of each call site, for a bounded number of sites."""

from __future__ import annotations

import math
from typing import Any, Dict, Iterable

MAX_SITES = 100
FIGURES = ("max_abs_diff", "max_rel_diff", "tolerance_used")

Comparison = Dict[str, Any]


def severity(figure: float | None) -> tuple[int, float]:
    """Orders figures: not measured, then the numbers, then NaN."""
    if figure is None:
        return 0, 0.0
    return (2, 0.0) if math.isnan(figure) else (1, figure)


def _badness(comparison: Comparison) -> tuple[Any, ...]:
    return (
        not comparison["passed"],
        severity(comparison["tolerance_used"]),
        severity(comparison["max_abs_diff"]),
    )


class Sites:
    def __init__(self) -> None:
        # Failed checks are kept apart: a test that passes has expected them to fail.
        self._worst: dict[tuple[str, int, bool], Comparison] = {}
        self._figures: dict[bool, dict[str, float | None]] = {
            passed: dict.fromkeys(FIGURES) for passed in (True, False)
        }

    def add(self, comparison: Comparison) -> None:
        figures = self._figures[comparison["passed"]]
        for name in FIGURES:
            figures[name] = max(figures[name], comparison[name], key=severity)
        key = comparison["file"], comparison["line"], comparison["passed"]
        known = self._worst.get(key, {**comparison, "count": 0})
        self._worst[key] = {**max(known, comparison, key=_badness), "count": known["count"] + 1}

    def report(self, test_passed: bool) -> dict[str, Any]:
        counted = [self._figures[True]] if test_passed else list(self._figures.values())
        figures = {name: max((f[name] for f in counted), key=severity) for name in FIGURES}
        kept = sorted(self._one_per_site(test_passed), key=_badness, reverse=True)[:MAX_SITES]
        return {**figures, "comparisons": sorted(kept, key=lambda c: (c["file"], c["line"]))}

    def _one_per_site(self, test_passed: bool) -> Iterable[Comparison]:
        for (file, line, passed), comparison in self._worst.items():
            twin = self._worst.get((file, line, not passed))
            if twin is None:
                yield comparison
            elif passed == test_passed:
                yield {**comparison, "count": comparison["count"] + twin["count"]}

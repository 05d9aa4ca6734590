"""Keep the worst comparison of each call site, for a bounded number of sites."""

from __future__ import annotations

import math
from typing import Any, Dict, Iterable

MAX_SITES = 100
FIGURES = ("max_abs_diff", "max_rel_diff", "tolerance_used")
NEEDED = ("needed_atol", "needed_rtol")

Comparison = Dict[str, Any]


def severity(figure: float | None) -> tuple[int, float]:
    """Orders figures: not measured, then the numbers, then NaN."""
    if figure is None:
        return 0, 0.0
    return (2, 0.0) if math.isnan(figure) else (1, figure)


def is_near_miss(comparison: Comparison) -> bool:
    """Whether a wider tolerance could mend it. It cannot mend a NaN, a shape or an integer."""
    needed = [comparison[name] for name in NEEDED]
    same_shape = comparison["shapes"][0] == comparison["shapes"][1]
    return (
        comparison["dtype"].startswith(("float", "bfloat", "complex"))
        and (same_shape or [] in comparison["shapes"])
        and any(figure is not None and math.isfinite(figure) for figure in needed)
    )


def _merged(known: Comparison, new: Comparison, count: int) -> Comparison:
    """The worse of the two, with what the site as a whole needs and allows."""
    return {
        **max(known, new, key=_badness),
        **{name: max(known[name], new[name], key=severity) for name in NEEDED},
        "zeros_pass": known["zeros_pass"] or new["zeros_pass"],
        "count": known["count"] + count,
    }


def _badness(comparison: Comparison) -> tuple[Any, ...]:
    return (
        not comparison["passed"],
        severity(comparison["tolerance_used"]),
        severity(comparison["max_abs_diff"]),
    )


class WorstComparisons:
    def __init__(self) -> None:
        # Failed checks are kept apart: a test that passes has expected them to fail.
        self._worst: dict[tuple[Any, bool], Comparison] = {}
        self._dtypes: set[str] = set()
        self._figures: dict[bool, dict[str, float | None]] = {
            passed: dict.fromkeys(FIGURES) for passed in (True, False)
        }

    def add(self, comparison: Comparison, count: int = 1) -> None:
        figures = self._figures[comparison["passed"]]
        for name in FIGURES:
            figures[name] = max(figures[name], comparison[name], key=severity)
        if comparison["max_abs_diff"] is not None:
            self._dtypes.add(comparison["dtype"])
        key = (comparison["file"], comparison["line"], comparison["caller"]), comparison["passed"]
        known = self._worst.get(key, {**comparison, "count": 0})
        self._worst[key] = _merged(known, comparison, count)

    def report(self, test_passed: bool) -> dict[str, Any]:
        counted = [self._figures[True]] if test_passed else list(self._figures.values())
        figures = {name: max((f[name] for f in counted), key=severity) for name in FIGURES}
        kept = sorted(self._one_per_site(test_passed), key=_badness, reverse=True)[:MAX_SITES]
        return {
            **figures,
            "comparisons": sorted(kept, key=lambda c: (c["file"], c["line"])),
            "dtypes": sorted(self._dtypes),
            "needed": self._needed(),
        }

    def _needed(self) -> dict[str, float | None] | None:
        """By the checks that missed their tolerance. None unless one figure mends them all."""
        missed = [c for c in self._worst.values() if not c["passed"] and is_near_miss(c)]
        needed: dict[str, float | None] = {}
        for name in NEEDED:
            figures = [comparison[name] for comparison in missed]
            mends = figures and all(f is not None and math.isfinite(f) for f in figures)
            needed[name[len("needed_") :]] = max(figures) if mends else None
        return needed if any(needed.values()) else None

    def _one_per_site(self, test_passed: bool) -> Iterable[Comparison]:
        for (site, passed), comparison in self._worst.items():
            twin = self._worst.get((site, not passed))
            if twin is None:
                yield comparison
            elif passed == test_passed:
                yield {**comparison, "count": comparison["count"] + twin["count"]}

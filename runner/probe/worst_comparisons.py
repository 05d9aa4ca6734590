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
        self._of_passes: dict[str, float | None] = dict.fromkeys(FIGURES)

    def add(self, comparison: Comparison, count: int = 1) -> None:
        for name in FIGURES if comparison["passed"] else ():
            self._of_passes[name] = max(self._of_passes[name], comparison[name], key=severity)
        if comparison["max_abs_diff"] is not None:
            self._dtypes.add(comparison["dtype"])
        key = _site(comparison), comparison["passed"]
        known = self._worst.get(key, {**comparison, "count": 0})
        self._worst[key] = _merged(known, comparison, count)

    def any(self) -> bool:
        return bool(self._worst)

    def report(self, blamed: list[Comparison] | None) -> dict[str, Any]:
        """`blamed` is None unless the test failed. Then only those that failed it give figures."""
        figures = self._of_passes
        if blamed is not None:
            # One that is within its tolerance failed on something else, such as its dtype.
            missed = [each for each in blamed if severity(each["tolerance_used"]) > (1, 1)]
            figures = {n: max([None, *(c[n] for c in missed)], key=severity) for n in FIGURES}
        kept = sorted(self._one_per_site(blamed), key=_badness, reverse=True)[:MAX_SITES]
        return {
            **figures,
            "comparisons": sorted(kept, key=lambda c: (c["file"], c["line"])),
            "dtypes": sorted(self._dtypes),
            "needed": self._needed(),
        }

    def _needed(self) -> dict[str, float | None] | None:
        """The atol and the rtol that would let every near miss pass. None if neither would."""
        missed = [c for c in self._worst.values() if not c["passed"] and is_near_miss(c)]
        needed: dict[str, float | None] = {}
        for name in NEEDED:
            figures = [comparison[name] for comparison in missed]
            mends = figures and all(f is not None and math.isfinite(f) for f in figures)
            needed[name[len("needed_") :]] = max(figures) if mends else None
        return needed if any(needed.values()) else None

    def _one_per_site(self, blamed: list[Comparison] | None) -> Iterable[Comparison]:
        """A failed test shows the check that failed it, and none that it expected to be false."""
        culprits = {_site(each): each for each in sorted(blamed or (), key=_badness)}
        for site in dict.fromkeys(site for site, _ in self._worst):
            passing, failing = (self._worst.get((site, passed)) for passed in (True, False))
            shown = culprits.get(site) or passing or (failing if blamed is None else None)
            if shown:
                yield {**shown, "count": sum(c["count"] for c in (passing, failing) if c)}


def _site(comparison: Comparison) -> tuple[Any, ...]:
    return comparison["file"], comparison["line"], comparison["caller"]

"""The chart is read as a person reads it: a point against the line that runs across its x."""

import json
import math
import random
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest

from dashboard.catalog.models import Commit
from dashboard.progress.numerics.tolerance_history import Column, Reading, ToleranceHistory
from dashboard.web.charts.tolerance import ToleranceChart
from dashboard.web.charts.tolerance_markers import markers
from runner.probe import diffs
from tests.support.records import comparison

SITE = "site"
COMMIT = Commit(sha="0" * 40, subject="Change", committed_at=datetime(2024, 1, 1, tzinfo=UTC))


def checked(actual, desired, atol, rtol):
    """numpy gives the verdict, and the probe the figures."""
    actual, desired = np.asarray(actual, float), np.asarray(desired, float)
    passed = bool(np.allclose(actual, desired, atol=atol, rtol=rtol))
    return comparison(
        atol=atol, rtol=rtol, passed=passed, **diffs.measure(actual, desired, atol, rtol, False)
    )


def drawn(*commits):
    """Each commit is a list of a mode and a check. A point leads to its check's number."""
    numbers = iter(range(10**6))
    columns = [
        Column(
            COMMIT,
            "",
            [Reading(next(numbers), mode, "", "pass", {SITE: made}) for mode, made in own],
        )
        for own in commits
    ]
    series = ToleranceHistory(columns, False).series(SITE)
    return ToleranceChart(columns, series, markers(series, {})).figure()


def points(chart):
    for trace in chart["data"]:
        if trace["mode"] == "markers":
            yield from (
                (trace["name"], *each)
                for each in zip(trace["x"], trace["y"], trace["marker"]["symbol"], strict=True)
            )


def limits_across(chart, x):
    return [
        (trace["name"], y)
        for trace in chart["data"]
        if trace["mode"] == "lines"
        for (left, y), (right, _) in pairwise(zip(trace["x"], trace["y"], strict=True))
        if None not in (left, right) and left < x < right
    ]


def random_check(rng, atol, rtol):
    desired = np.array([rng.choice([0, 1, -1, 1, 1]) * 10 ** rng.uniform(-9, 9) for _ in range(4)])
    allowed = atol + rtol * abs(desired) + rng.choice([0, 0, 0, 1e-12])
    actual = desired + allowed * [rng.choice([0, 10 ** rng.uniform(-3, 0.5)]) for _ in desired]
    match rng.randrange(14):
        case 0:
            actual[0] = rng.choice([math.nan, math.inf, 1e300])
        case 1:  # on its dtype, with values that are close enough
            return checked(desired, desired, atol, rtol).model_copy(update={"passed": False})
        case 2:  # on its shape
            return comparison(None, atol, passed=False)
    return checked(actual, desired, atol, rtol)


@pytest.mark.parametrize("seed", range(4))
def test_a_pass_is_never_above_its_limit_and_a_failure_never_below(seed):
    rng, seen = random.Random(seed), set()
    for _ in range(40):
        tolerances = [
            [rng.choice([0, 10.0 ** rng.randint(-12, 0)]) for _ in "ar"] for _ in range(2)
        ]
        modes = ["legacy", "pir", "pir", "prim", "mine"]  # the second `pir` is another variant
        commits = [
            [(mode, random_check(rng, *rng.choice(tolerances))) for mode in rng.sample(modes, 4)]
            for _ in range(rng.randint(1, 4))
        ]
        chart = drawn(*commits)
        json.dumps(chart, allow_nan=False)
        low, high = chart["layout"]["yaxis"]["range"]
        highest_limit = max(
            [0, *(y or 0 for t in chart["data"] if t["mode"] == "lines" for y in t["y"])]
        )
        for mode, x, y, symbol in points(chart):
            held = all(made.passed for own, made in commits[round(x)] if own == mode)
            assert (symbol, low < math.log10(y) < high) == ("circle" if held else "x", True)
            if limits := limits_across(chart, x):
                ((name, limit),) = limits
                assert mode in name.removeprefix("limit in ").split(", ")
                assert y <= limit if held else y > limit
            else:
                assert not held
                assert y > highest_limit
            seen.add((held, bool(limits)))
    assert len(seen) == 3


@pytest.mark.parametrize("diff", [0, 1e-9])
@pytest.mark.parametrize(
    ("loosened", "label", "rise"),
    [((1e-6, 1e-5), "atol ×100", 1.001), ((1e-8, 1e-3), "rtol ×100", 100)],
)
def test_a_hundredfold_loosening_of_either_tolerance_shows(diff, loosened, label, rise):
    chart = drawn(
        *([("pir", checked([100 + diff], [100], *each))] for each in [(1e-8, 1e-5), loosened])
    )
    ((_, before),), ((_, after),) = limits_across(chart, 0), limits_across(chart, 1)
    assert (before, after / before) == pytest.approx((1e-8 + 1e-5 * 100, rise), rel=1e-4)
    assert (chart["data"][-1]["x"], chart["data"][-1]["text"]) == ([0.5], [label])


def test_modes_share_a_line_only_if_they_share_its_limit():
    tight, wide = checked([1], [1], 1e-6, 0), checked([1.001], [1], 1e-2, 0)
    lines = drawn([("pt", tight), ("pir", wide), ("prim", tight)])["data"][:2]
    assert [(line["name"], line["meta"]) for line in lines] == [
        ("limit in pt, prim", "mode-pt"),
        ("limit in pir", "mode-pir"),
    ]

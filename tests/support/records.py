"""Made-up measurements, for tests that need no Paddle."""

import math

from runner import Comparison
from tests.support.world import FILE, result


def comparison(diff=0.0, atol=1e-6, **fields):
    """Of float64 values near 1, with no rtol."""
    used = diff and (diff / atol if atol else math.inf)
    usual = {"file": FILE, "line": 1, "function": "f", "source": "f()", "check": "allclose"}
    usual |= {
        "site": "f: a and b",
        "dtype": "float64",
        "shapes": [[1], [1]],
        "count": 1,
        "scale": 1,
    }
    usual |= dict.fromkeys(["max_abs_diff", "max_rel_diff", "needed_atol"], diff)
    usual |= {"atol": atol, "rtol": 0, "tolerance_used": used, "passed": (used or 0) <= 1}
    return Comparison(**usual | fields)


def measured(case="test_x", diff=0.0, atol=1e-6, check=(), **fields):
    made = comparison(diff, atol, **dict(check))
    outcome = "pass" if made.passed else "fail"
    return result(case, outcome, comparisons=[made], max_abs_diff=diff, **fields)

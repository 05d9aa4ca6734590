"""Run one case under unittest, and say how it ended."""

from __future__ import annotations

import importlib
import os
import traceback
import unittest
from typing import Any

from . import checks, evidence, tree
from .evidence import Evidence
from .notes import note
from .worst_comparisons import Comparison

MAX_TEXT = 16_000
NOISE = (
    *(os.path.dirname(path) for path in (__file__, unittest.__file__, importlib.__file__)),
    "<frozen importlib",
)


def _clip(text: str) -> str:
    half = MAX_TEXT // 2
    return text if len(text) <= MAX_TEXT else f"{text[:half]}\n[cut]\n{text[-half:]}"


def describe_error(error: BaseException) -> dict[str, str]:
    trace = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = trace
    while link:
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(NOISE)]
        link = link.__cause__ or link.__context__
    text = "".join(trace.format())
    for root in tree.roots:
        text = text.replace(root + os.sep, "")
    return {
        "exception": type(error).__name__,
        "message": _clip(str(trace)),
        "traceback": _clip(text),
    }


class CaseResult(unittest.TestResult):
    """How one case ended. Its first failure decides, so that one in tearDown cannot hide it."""

    def __init__(self, alone: bool) -> None:
        super().__init__()
        self.alone = alone

    def run(self, instance: unittest.TestCase) -> None:
        self.ending: dict[str, Any] = {}
        self.skipped_parts: list[str] = []
        self.blamed: list[Comparison] = []
        self.teardown_failed = False
        # Among others, a suite that is not the outermost leaves class fixtures to the next.
        self._testRunEntered = not self.alone
        unittest.TestSuite([instance]).run(self)

    def report(self, mode: str, seen: Evidence) -> dict[str, Any]:
        ending = self.ending or self._ending_unreported(seen)
        passed = ending["outcome"] == "pass"
        # A test that expected a check to raise fails when that check is left out.
        if (passed or seen.inapplicable) and seen.why_inapplicable(mode):
            ending = {"outcome": "not_applicable", "note": seen.why_inapplicable(mode)}
        elif passed:
            ending = {**ending, "proof": seen.proof(mode), "note": seen.remark(mode)}
            ending["value_check"] = seen.value_check(mode)
        failed = ending["outcome"] in ("fail", "error")
        return {
            **ending,
            **seen.comparisons.report(self.blamed if failed else None),
            "ledger": seen.ledger.report(),
            **seen.counts,
            "trace": seen.trace.report(),
            "operators": seen.operators,
            "observed": sorted(seen.observed()),
            "assertions": seen.assertions,
            "asked": seen.asked,
            "teardown_failed": self.teardown_failed,
        }

    def _ending_unreported(self, seen: Evidence) -> dict[str, Any]:
        if not self.skipped_parts:
            return {"outcome": "error", "exception": "Error", "message": "its class was not set up"}
        # unittest reports no success once a subtest has skipped, though the others ran.
        return (
            {"outcome": "pass"}
            if seen.ledger.subtests["passed"]
            else {"outcome": "skip", "note": self.skipped_parts[0]}
        )

    def _end(self, outcome: str, **fields: Any) -> None:
        if self.ending.get("outcome") not in ("fail", "error"):
            self.ending = {"outcome": outcome, **fields}

    def _fail(self, outcome: str, error: BaseException) -> None:
        self.blamed += checks.blamed_for(error)
        self._end(outcome, **describe_error(error))

    def addSuccess(self, test: Any) -> None:
        self._end("pass")

    def addFailure(self, test: Any, err: Any) -> None:
        self._fail("fail", err[1])

    def addError(self, test: Any, err: Any) -> None:
        in_teardown = str(test).startswith(("tearDownClass ", "tearDownModule "))
        self.teardown_failed |= in_teardown
        if self.alone or not in_teardown:  # among others, that is an earlier class's
            self._fail("error", err[1])

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        evidence.current.ledger.subtests["failed" if err else "passed"] += 1
        if err is not None:
            failed = issubclass(err[0], test.failureException)
            self._fail("fail" if failed else "error", err[1])

    def addSkip(self, test: Any, reason: str) -> None:
        if hasattr(test, "test_case") and type(test).__name__ == "_SubTest":
            evidence.current.ledger.subtests["skipped"] += 1
            self.skipped_parts.append(_clip(str(reason)))
        else:
            self._end("skip", note=_clip(str(reason)))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._end("skip", note=note("expected_failure"))

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._end("fail", exception="UnexpectedSuccess", message="marked as an expected failure")

"""Whether a pass checks values: whether the test would fail if its mode's programs were wrong.

Where the first attempt's evidence does not say, the case runs again with their answers made wrong.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from runner.cases import Case
from runner.loaded_file import Execution, LoadedFile, Step
from runner.records import FAILING, Attempt, ValueCheck

MIN_SECONDS, PATIENCE = 10, 5  # wrong numbers can keep a loop from ending
NOT_THE_MODES: tuple[ValueCheck, ...] = ("no_program", "no_values", "not_compared")


def code_digest(tree: Path, files: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for file in sorted(set(files)):
        with suppress(OSError):
            digest.update(f"{file}\0".encode() + (tree / file).read_bytes())
    return digest.hexdigest()


def key_of(code: str, file: LoadedFile, case: Case, first: Execution) -> str:
    """A key that changes with the test's code, its launch, and the course that it takes."""
    attempt, launch = first.attempt, (file.config["script"], sorted(file.settings.variables))
    code += code_digest(file.settings.tree, first.late_imports)
    course = attempt.observed, attempt.assertions, attempt.graph_breaks, attempt.fallbacks
    named = code, case.test.class_name, case.test.case, case.variant, case.mode.name, case.enabled
    return hashlib.sha256(repr((named, launch, course)).encode()).hexdigest()[:24]


def with_wrong_answers(file: LoadedFile, step: Step, first: Attempt) -> ValueCheck:
    seconds = min(max(MIN_SECONDS, PATIENCE * first.seconds), file.timeout)
    (execution,) = file.run([replace(step, wrong_answers=True)], seconds)
    wrong = execution.attempt
    if wrong.outcome in FAILING and wrong.ledger and any(c.failed for c in wrong.ledger.checks):
        return "checked"
    if wrong.outcome not in ("pass", "skip"):
        return "unknown"
    if first.proof != "proven" or wrong.outcome == "skip":
        return "no_check"
    before = {(each.file, each.line): each for each in first.comparisons if each.passed}
    pairs = [(before[c.file, c.line], c) for c in wrong.comparisons if (c.file, c.line) in before]
    # A check that was exact stays exact only if both of its sides went wrong together.
    if any((now.max_abs_diff or 0) > max(10 * (was.max_abs_diff or 0), 1e-3) for was, now in pairs):
        return "wide_tolerance"
    return "both_sides" if any(was.scale != now.scale for was, now in pairs) else "not_compared"


def with_own_figures(attempt: Attempt) -> Attempt:
    """A diff is the mode's only if the values came from it."""
    if attempt.value_check not in NOT_THE_MODES:
        return attempt
    figures = dict.fromkeys(("max_abs_diff", "max_rel_diff", "tolerance_used"))
    return attempt.model_copy(update={**figures, "comparisons": []})

"""A bisection in the terminal and in `--json`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console

from dashboard.commands.output.terminal import plain
from dashboard.watch.models import Bisection, BisectionStep

MAX_CANDIDATES = 30


@contextmanager
def progress(bisection: Bisection) -> Iterator[Callable[[], None]]:
    """Yield the function that prints the steps that have ended since it was last called."""
    console, printed = Console(stderr=True), set[int]()
    count = len(bisection.commits) - 1
    console.print(plain(f"{bisection} of {count} commits, with {bisection.environment}"))

    def tick() -> None:
        for step in bisection.steps.exclude(outcome="").exclude(id__in=printed):
            printed.add(step.id)
            console.print(plain(line_of(step), "dim"), soft_wrap=True)

    yield tick
    tick()


def line_of(step: BisectionStep) -> str:
    line = f"{step.sha[:10]} {step.get_outcome_display()}"
    line += " (confirming)" if step.is_confirmation else ""
    if diffs := step.diffs.get(step.bisection.call_site):
        line += f", diff {diffs[1]:.3g}"
    return f"{line}: {step.detail}" if step.detail else line


def show(bisection: Bisection) -> None:
    console = Console(soft_wrap=True)
    if bisection.culprit:
        sha, subject = bisection.candidates[0]
        console.print(plain(f"First bad commit: {sha} {subject}", "bold"))
    else:
        console.print(plain(f"No culprit: {bisection.get_outcome_display()}.", "bold"))
    console.print(plain(bisection.explanation))
    candidates = [] if bisection.culprit else bisection.candidates
    for sha, subject in candidates[:MAX_CANDIDATES]:
        console.print(plain(f"  {sha[:10]} {subject}"))
    if len(candidates) > MAX_CANDIDATES:
        console.print(f"…and {len(candidates) - MAX_CANDIDATES} more. --json has them all.")


def document(bisection: Bisection) -> dict[str, Any]:
    steps = list(bisection.steps.all())
    return {
        "first_bad": bisection.culprit or None,
        "candidates": [] if bisection.culprit else [sha for sha, _ in bisection.candidates],
        "tested": list(dict.fromkeys(step.sha for step in steps if step.run_id)),
        "outcome": bisection.outcome,
        "explanation": bisection.explanation,
        "call_site": bisection.call_site or None,
        "diff_limit": bisection.diff_limit,
        "steps": [
            {
                "commit": step.sha,
                "outcome": step.outcome or None,
                "detail": step.detail,
                "is_confirmation": step.is_confirmation,
            }
            for step in steps
        ],
    }

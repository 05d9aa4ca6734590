"""For each operator, the precisions at which its OpTests really compared something."""

from dataclasses import dataclass, field

from django.db.models import Count
from django.utils.translation import gettext, gettext_noop

from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.states import FAILED, State

PRECISIONS = ["float64", "float32", "float16", "bfloat16"]
# What became of a test, each with the state whose look it borrows.
FATES = {
    gettext_noop("compared"): State.MIGRATED,
    gettext_noop("failing"): State.BLOCKED,
    gettext_noop("ran another dtype"): State.FLAKY,
    gettext_noop("checked nothing"): State.UNPROVEN,
    gettext_noop("skipped"): State.SKIPPED,
}


@dataclass
class OperatorCoverage:
    name: str
    fates: dict[str, dict[str, int]] = field(default_factory=dict)  # by precision, then fate
    files: set[str] = field(default_factory=set)

    @property
    def paths(self) -> list[str]:
        return sorted(self.files)

    @property
    def gaps(self) -> int:
        """Precisions that have tests, none of which passed on a comparison."""
        return sum("compared" not in own for name, own in self.fates.items() if name in PRECISIONS)

    @property
    def columns(self) -> list[list[tuple[str, State, int]]]:
        return [
            [
                (gettext(fate), look, count)
                for fate, look in FATES.items()
                if (count := self.fates.get(name, {}).get(fate))
            ]
            for name in PRECISIONS
        ]


@kept(4)
def coverage(chosen: Filter) -> list[OperatorCoverage]:
    """The operators, in the filter's one mode. Those with most gaps come first."""
    cells = chosen.cells().exclude(operator="")  # only an OpTest has one
    fields = ["operator", "file", "state", "precision", "tested_precision"]
    paths = dict(chosen.files().values_list("id", "path"))
    found: dict[str, OperatorCoverage] = {}
    for name, file, state, meant, tested, count in cells.values_list(*fields).annotate(Count("id")):
        for precision, fate in fates(state, meant, tested):
            operator = found.get(name) or found.setdefault(name, OperatorCoverage(name))
            own = operator.fates.setdefault(precision, {})
            own[fate] = own.get(fate, 0) + count
            operator.files.add(paths.get(file, ""))
    return sorted(found.values(), key=lambda each: (-each.gaps, each.name))


def fates(state: str, meant: str, tested: str) -> list[tuple[str, str]]:
    if state in (State.MIGRATED, State.READY) and tested:
        astray = [(meant, "ran another dtype")] if meant not in ("", tested) else []
        return [(tested, "compared"), *astray]
    if not meant or state in (State.NOT_APPLICABLE, State.UNAVAILABLE):
        return []
    if state in (*FAILED, State.FLAKY):
        return [(meant, "failing")]
    return [(meant, "skipped" if state == State.SKIPPED else "checked nothing")]

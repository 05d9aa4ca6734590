"""Counts of what commits did to tests: modes gained and lost, edits, moves and tolerances."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from dashboard.history.models import DIRECTIONS, Change, HistoryStep, ToleranceChange
from dashboard.history.source.modes import EnabledModes
from runner import MODES

VERBS = {True: "gained", False: "lost", None: "unknown"}
OTHER_CHANGES = {
    "added": Q(kind=Change.Kind.ADDED),
    "removed": Q(kind=Change.Kind.REMOVED),
    "moved": ~Q(old_file=""),
    "renamed": ~Q(old_name=""),
    "edited": Q(edited=True),
}
LABELS = {
    "added": _("added"),
    "removed": _("removed"),
    "moved": _("moved"),
    "renamed": _("renamed"),
    "edited": _("edited"),
}


@dataclass
class Impact:
    """The counts for one or more commits. A new test counts as added, and gains no mode."""

    modes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by verb and mode
    tests: Counter[str] = field(default_factory=Counter)
    tolerances: Counter[str] = field(default_factory=Counter)

    @property
    def switches(self) -> list[tuple[str, str, int]]:
        keys = ((verb, mode) for verb in VERBS.values() for mode in MODES)
        return [(*key, self.modes[key]) for key in keys if self.modes[key]]

    @property
    def others(self) -> list[tuple[str, str, int]]:
        """Each other kind of change, with its label and its number of tests."""
        return [
            (what, str(LABELS[what]), self.tests[what])
            for what in OTHER_CHANGES
            if self.tests[what]
        ]

    @property
    def directions(self) -> list[tuple[str, str, int]]:
        return [(key, str(DIRECTIONS[key]), n) for key, n in sorted(self.tolerances.items())]

    def __add__(self, other: "Impact") -> "Impact":
        return Impact(
            self.modes + other.modes, self.tests + other.tests, self.tolerances + other.tolerances
        )


def impacts(steps: Iterable[HistoryStep] | QuerySet[HistoryStep]) -> dict[int, Impact]:
    """The impact of each step, by the step's id."""
    found: dict[int, Impact] = defaultdict(Impact)
    counts = {what: Count("id", filter=condition) for what, condition in OTHER_CHANGES.items()}
    changes = Change.objects.filter(step__in=steps, step__is_start=False)
    rows = changes.values_list("step", "kind", "old_modes", "modes")
    for step, kind, old, new, total, *others in rows.annotate(total=Count("id"), **_named(counts)):
        found[step].tests.update(dict(zip(OTHER_CHANGES, others, strict=True)))
        for key in switches(old, new) if kind == Change.Kind.CHANGED else ():
            found[step].modes[key] += total
    tolerances = ToleranceChange.objects.filter(step__in=steps).values_list("step", "loosened")
    for step, loosened in tolerances:
        found[step].tolerances["loosened" if loosened else "tightened"] += 1
    return found


def _named(counts: dict[str, Count]) -> dict[str, Count]:
    return {f"count_{what}": count for what, count in counts.items()}


def switches(old: str, new: str) -> list[tuple[str, str]]:
    return [
        (VERBS[on], mode)
        for mode, on in EnabledModes.parse(old).changes_to(EnabledModes.parse(new)).items()
    ]


def changes_behind_count(changes: QuerySet[Change], what: str, mode: str) -> QuerySet[Change]:
    """The changes that make up one count of an Impact, such as `gained` `pir`."""
    if what in OTHER_CHANGES:
        return changes.filter(OTHER_CHANGES[what])
    if what not in VERBS.values():
        return changes
    changed = changes.filter(kind=Change.Kind.CHANGED)
    wanted = Q(pk__in=[])
    for old, new in set(changed.values_list("old_modes", "modes")):
        if (what, mode) in switches(old, new):
            wanted |= Q(old_modes=old, modes=new)
    return changed.filter(wanted)

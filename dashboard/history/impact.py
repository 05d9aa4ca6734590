"""What some steps did to tests, in counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count, Q, QuerySet

from dashboard.history.models import Change, HistoryStep, ToleranceChange
from dashboard.history.source.modes import EnabledModes
from runner import MODES

VERBS = {True: "gained", False: "lost", None: "unknown"}
OTHERS = {
    "added": Q(kind=Change.Kind.ADDED),
    "removed": Q(kind=Change.Kind.REMOVED),
    "moved": ~Q(old_file=""),
    "renamed": ~Q(old_name=""),
    "edited": Q(edited=True),
}


@dataclass
class Impact:
    """A test that is new has gained no mode: it counts as added."""

    modes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by verb and mode
    tests: Counter[str] = field(default_factory=Counter)
    tolerances: Counter[str] = field(default_factory=Counter)

    @property
    def switches(self) -> list[tuple[str, str, int]]:
        keys = ((verb, mode) for verb in VERBS.values() for mode in MODES)
        return [(*key, self.modes[key]) for key in keys if self.modes[key]]

    @property
    def others(self) -> list[tuple[str, int]]:
        return [(what, self.tests[what]) for what in OTHERS if self.tests[what]]

    @property
    def directions(self) -> list[tuple[str, int]]:
        return sorted(self.tolerances.items())

    def __add__(self, other: "Impact") -> "Impact":
        return Impact(
            self.modes + other.modes, self.tests + other.tests, self.tolerances + other.tolerances
        )


def impacts(steps: Iterable[HistoryStep] | QuerySet[HistoryStep]) -> dict[int, Impact]:
    """By the step's id."""
    found: dict[int, Impact] = defaultdict(Impact)
    counts = {what: Count("id", filter=condition) for what, condition in OTHERS.items()}
    changes = Change.objects.filter(step__in=steps, step__is_start=False)
    rows = changes.values_list("step", "kind", "old_modes", "modes")
    for step, kind, old, new, total, *others in rows.annotate(total=Count("id"), **_named(counts)):
        found[step].tests.update(dict(zip(OTHERS, others, strict=True)))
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


def narrowed(changes: QuerySet[Change], what: str, mode: str) -> QuerySet[Change]:
    """To those that one of an Impact's counts stands for."""
    if what in OTHERS:
        return changes.filter(OTHERS[what])
    if what not in VERBS.values():
        return changes
    changed = changes.filter(kind=Change.Kind.CHANGED)
    wanted = Q(pk__in=[])
    for old, new in set(changed.values_list("old_modes", "modes")):
        if (what, mode) in switches(old, new):
            wanted |= Q(old_modes=old, modes=new)
    return changed.filter(wanted)

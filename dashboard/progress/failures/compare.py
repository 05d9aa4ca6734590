"""Two runs or platforms side by side, over the tests that both ran."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository
from dashboard.grouping import grouped
from dashboard.keeping import kept
from dashboard.progress.effects.cells import Pair, Standing, effects_of
from dashboard.progress.effects.verdicts import Effect
from dashboard.progress.failures.flakiness import PASSED, name_of, what_differs
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Collection, Environment, FileState, Job, Platform, Result, Run
from dashboard.runs.results.deciding import decide
from dashboard.runs.states import FAILED, State

# Each kind of change, with its label and its meaning.
CHANGES = {
    "broke": (_("broke"), _("Passed before, and now fails, or its file no longer imports.")),
    "flaky": (_("flaky"), _("Both passed and failed at one commit in one environment.")),
    "opted_out": (
        _("opted out"),
        _("The mode was enabled or at work before. Now it passes without it."),
    ),
    "skipped": (_("skipped"), _("Ran before, and now skips itself.")),
    "unchecked": (_("unchecked"), _("Passes now, but without a check that it had.")),
    "loosened": (_("loosened"), _("Passes now, but only with a wider tolerance or bound.")),
    "went": (_("went"), _("Both sides imported its file, and only the first has the test.")),
    "fixed": (_("fixed"), _("What failed before now runs in this mode, and passes.")),
    "enabled": (_("enabled"), _("Was forced, and is enabled now.")),
    "unread": (
        _("not read yet"),
        _("Passes now, but its source is yet to be read for lost checks. Reload the page."),
    ),
    "appeared": (
        _("appeared"),
        _("Both sides imported its file, and only the second has the test."),
    ),
    "changed": (
        _("changed"),
        _("Its state differs in some other way. A skip is neither a pass nor a failure."),
    ),
}
SHARED_WORDS = {*CHANGES} & {*Effect} - {Effect.FLAKY}  # with a pull request's check
NOT_RUN = (State.NOT_RUN, State.UNAVAILABLE)


class ComparedCell(NamedTuple):
    state: str
    result: int
    source: tuple[str, int]  # the code that ran, and the environment


@dataclass(frozen=True, eq=False)  # known by its identity, where `overlap` is kept
class ComparedSide:
    cells_by_key: dict[tuple[int, str], ComparedCell]  # by test and mode
    tests: dict[int, set[int]]  # the tests' ids, by the id of each file that imported
    unimportable: set[int]  # files


@dataclass(frozen=True)
class StateChange:
    kind: str
    test: int
    mode: str = ""
    before: ComparedCell | None = None
    after: ComparedCell | None = None
    detail: str = ""  # why a pass is no good news


@dataclass
class Compared:
    changes: list[StateChange] = field(default_factory=list)
    shared: int = 0  # tests in a mode that both sides ran
    one_sided: int = 0

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = Counter(change.kind for change in self.changes)
        return {kind: counts[kind] for kind in CHANGES}


@kept(2)
def side_of_platform(chosen: Filter) -> ComparedSide:
    cells = chosen.all_cells().exclude(state__in=NOT_RUN)
    fields = ["test", "mode", "state", "result", "commit__sha", "result__environment"]
    cells_by_key = {
        (test, mode): ComparedCell(state, result, (commit, environment))
        for test, mode, state, result, commit, environment in cells.values_list(*fields)
    }
    latest = FileState.objects.filter(platform=chosen.platform, file__in=chosen.files())
    return ComparedSide(cells_by_key, *_tests(id__in=latest.values("collection")))


@kept(4)
def side_of_run(run: Run) -> ComparedSide:
    """Uses only finished jobs: one that was cut short has sent passes and kept failures back."""
    results = Result.objects.filter(job__run=run, job__status=Job.Status.DONE)
    rows = results.annotate(
        has_assertions=Q(assertions__gt=0), has_observed=~Q(observed=[])
    ).values_list("test", "id", *Facts._fields[:-2], "has_assertions", "has_observed")
    code = f"edits {run.id}" if run.scratch == Run.Scratch.EDITS else run.commit.sha
    source, cells_by_key = (code, run.environment_id), {}
    for test, own in grouped(rows, lambda row: row[0]).items():
        for index, state, facts in _decided(tuple(row[2:] for row in own)):
            cell = ComparedCell(state, own[index][1], source)
            cells_by_key[test, facts.mode] = cell
    return ComparedSide(cells_by_key, *_tests(job__run=run))


class Facts(NamedTuple):
    """The fields of a result that `decide` reads."""

    variant: str
    mode: str
    enabled: bool
    outcome: str
    proof: str
    asked: bool
    flaky: bool
    value_check: str
    assertions: bool
    observed: bool


@lru_cache(maxsize=4096)
def _decided(rows: tuple[tuple[Any, ...], ...]) -> list[tuple[int, str, Facts]]:
    """Thousands of tests fare alike, so each pattern is decided once."""
    facts: list[Any] = [Facts(*row) for row in rows]
    decisions = (decision for decision in decide(facts).values() if decision.state not in NOT_RUN)
    return [(facts.index(v.result), v.state, v.result) for v in decisions]


def _tests(**where: Any) -> tuple[dict[int, set[int]], set[int]]:
    rows = list(Collection.objects.filter(**where).values_list("job__file", "status", "variants"))
    failed = {file for file, status, _ in rows if status == Collection.Status.IMPORT_ERROR}
    return {file: set(map(int, tests)) for file, _, tests in rows if file not in failed}, failed


class Overlap(NamedTuple):
    """All of a comparison that follows from the states alone."""

    shared: int
    one_sided: int
    differing: dict[Pair, tuple[tuple[int, str], ComparedCell, ComparedCell]]
    of_whole_tests: list[StateChange]  # those that only one side has


@kept(2)
def overlap(first: ComparedSide, second: ComparedSide) -> Overlap:
    shared = first.cells_by_key.keys() & second.cells_by_key.keys()
    cells = ((place, first.cells_by_key[place], second.cells_by_key[place]) for place in shared)
    differing = {
        (Standing(*before[:2]), Standing(*after[:2])): (place, before, after)
        for place, before, after in cells
        if before.state != after.state
    }
    changes = list(_cut_off(first, second))
    for file in first.tests.keys() & second.tests.keys():
        changes += (StateChange("went", t) for t in first.tests[file] - second.tests[file])
        changes += (StateChange("appeared", t) for t in second.tests[file] - first.tests[file])
    reported = {change.test for change in changes}
    alone = first.cells_by_key.keys() ^ second.cells_by_key.keys()
    return Overlap(len(shared), sum(test not in reported for test, _ in alone), differing, changes)


def compare(repository: Repository, first: ComparedSide, second: ComparedSide) -> Compared:
    shared, one_sided, differing, of_whole_tests = overlap(first, second)
    changes = list(of_whole_tests)
    for pair, (effect, detail) in effects_of(repository, list(differing)).items():
        place, before, after = differing[pair]
        changes.append(StateChange(kind_of(effect, before, after), *place, before, after, detail))
    rank = {kind: place for place, kind in enumerate(CHANGES)}
    return Compared(
        sorted(changes, key=lambda c: (rank[c.kind], c.test, c.mode)), shared, one_sided
    )


def _cut_off(first: ComparedSide, second: ComparedSide) -> Iterator[StateChange]:
    lost = {test for file in second.unimportable for test in first.tests.get(file, ())}
    for (test, mode), before in first.cells_by_key.items():
        if test in lost and before.state in PASSED:
            yield StateChange("broke", test, mode, before)


def is_rerun(before: ComparedCell, after: ComparedCell) -> bool:
    """Whether it both passed and failed at one commit in one environment."""
    states = {before.state, after.state}
    return before.source == after.source and bool(states & {*PASSED} and states & {*FAILED})


def kind_of(effect: str, before: ComparedCell, after: ComparedCell) -> str:
    if is_rerun(before, after) or after.state == State.FLAKY:
        return "flaky"
    if effect == Effect.NEW_FAILURE and before.state in PASSED:
        return "broke"
    return effect if effect in SHARED_WORDS else "changed" if effect else "unread"


def side_of(repository: Repository, side: Run | Platform) -> ComparedSide:
    if isinstance(side, Run):
        return side_of_run(side)
    return side_of_platform(Filter(repository, side))


def nature(change: StateChange, environments: dict[int, Environment]) -> str:
    """What else may explain a change: another platform, or another build."""
    if not (change.before and change.after) or change.kind == "flaky":
        return ""
    (commit, one), (other_commit, other) = change.before.source, change.after.source
    differing = what_differs(environments[one], environments[other], commit == other_commit)
    return name_of(differing) if differing not in ([], ["commit"]) else ""

"""Where a run found a mode enabled or not, and the source says otherwise. The run wins."""

from typing import NamedTuple

from django.db.models import Max, QuerySet

from dashboard.catalog.models import Repository
from dashboard.grouping import grouped
from dashboard.history.models import Change, History, SourceTest
from dashboard.history.source.modes import LEFT_OUT, EnabledModes
from dashboard.id_lists import id_list
from dashboard.runs.models import Cell, Collection, Subtotal
from dashboard.runs.states import State
from runner import MODES


class Disagreement(NamedTuple):
    test: SourceTest
    mode: str
    enabled: bool
    position: int  # of the step that was run
    result: int


def findings(
    history: History, only: SourceTest | None = None, mode: str = ""
) -> list[Disagreement]:
    """The disagreements that still hold. One lasts until a commit changes its test."""
    differing = _differing(history, only, mode)
    changes = Change.objects.filter(test__in={finding.test.id for finding in differing})
    changed = dict(changes.values_list("test").annotate(last=Max("step__position")))
    return [finding for finding in differing if changed[finding.test.id] <= finding.position]


def current_modes(history: History, only: SourceTest | None = None) -> dict[int, EnabledModes]:
    """The modes of each test with a disagreement, as runs found them, by the test's id."""
    return {
        test.id: test.enabled.but({finding.mode: finding.enabled for finding in own})
        for test, own in grouped(findings(history, only), lambda finding: finding.test).items()
    }


def settle() -> None:
    """A chore that marks the files with no disagreement, so that pages need not read them again.

    New results bring new subtotals, and a later commit can only end a finding.
    """
    repository = Repository.objects.current()
    if not repository or not (history := History.objects.shown(repository)):
        return
    rows = list(_unsettled(history).values_list("id", "file__path", "commit__sha"))
    read = set(history.steps.filter(sha__in={row[2] for row in rows}).values_list("sha", flat=True))
    open_files = {path for _, path, sha in rows if sha not in read}
    if len(open_files) < len({row[1] for row in rows}):
        open_files |= {finding.test.file for finding in findings(history)}
        agreeing = [subtotal for subtotal, path, _ in rows if path not in open_files]
        Subtotal.objects.filter(id__in=agreeing).update(agrees=True)


def _unsettled(history: History) -> QuerySet[Subtotal]:
    own = Subtotal.objects.filter(file__repository=history.repository_id)
    return own.filter(agrees=False, job__isnull=False)


def _differing(history: History, only: SourceTest | None, mode: str) -> list[Disagreement]:
    unsettled = _unsettled(history).filter(file__path=only.file) if only else _unsettled(history)
    if not (files := set(unsettled.values_list("file", flat=True).distinct())):
        return []
    cells = Cell.objects.filter(file__in=id_list(files), result__isnull=False)
    cells = cells.filter(mode__in=[mode] if mode else MODES).exclude(state=State.UNAVAILABLE)
    # Whether CMake registers a file is not a run's to find: it knows only its own kind of build.
    cells = cells.exclude(job__collection__status=Collection.Status.NOT_APPLICABLE)
    tests = history.tests.filter(exists=True).exclude(modes__in=LEFT_OUT)
    if only:
        cells = cells.filter(test__case=only.case)
        tests = tests.filter(id=only.id)
    fields = ["file__path", "test__class_name", "test__case", "mode"]
    rows = cells.values_list(*fields, "result__enabled", "commit__sha", "result")
    # Of several platforms, the newest commit decides, and there any that enables the mode.
    latest = {row[:4]: row[4:] for row in rows.order_by("commit__depth", "result__enabled")}
    if not latest:
        return []
    steps = history.steps.filter(sha__in={sha for _, sha, _ in latest.values()})
    positions = dict(steps.values_list("sha", "position"))
    paths = {path for path, *_ in latest}
    named = {(t.file, t.class_name, t.case): t for t in tests.filter(file__in=paths)}
    return [
        Disagreement(test, key[3], enabled, positions[sha], result)
        for key, (enabled, sha, result) in latest.items()
        if sha in positions and (test := named.get(key[:3])) and test.enabled.has(key[3]) != enabled
    ]

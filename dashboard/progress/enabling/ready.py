"""Tests proven under a mode that they have not enabled, and the patch that enables them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from dashboard.catalog.models import Test, TestFile
from dashboard.grouping import grouped
from dashboard.progress.enabling.patch import patch
from dashboard.progress.enabling.plan import Advice, Plan
from dashboard.progress.enabling.recipes import FileToEdit, MeasuredTest
from dashboard.progress.enabling.source import HeldBack
from dashboard.progress.enabling.tree import CommitFiles
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.matrix import SelectedTests
from dashboard.runs.models import CallSite, Cell, Collection, FileState
from dashboard.runs.states import State
from runner import Origin
from runner.batching import batches

FILES_AT_ONCE = 100


@dataclass(frozen=True)
class ReadyTest:
    test: Test
    advice: Advice


def counts(chosen: Filter) -> dict[str, int]:
    """The number of ready tests in each mode."""
    return dict(replace(chosen, mode="", state=State.READY).counts("mode"))


def ready_tests(chosen: Filter) -> SelectedTests:
    return SelectedTests(replace(chosen, state=State.READY))


def advise(chosen: Filter, tests: Iterable[Test]) -> Iterator[ReadyTest]:
    by_file = grouped(tests, lambda test: test.file)
    plans = Plans(chosen, list(by_file))
    for file, own in by_file.items():
        try:
            advice, otherwise = plans.of(file).advice, _("Its state has just changed.")
        except HeldBack as why:
            advice, otherwise = {}, str(why)
        for test in own:
            yield ReadyTest(test, advice.get(test.id, Advice(held_back=otherwise)))


def patch_for(chosen: Filter) -> bytes:
    """A patch against the tip that enables the filter's ready tests, and no others."""
    ready = replace(chosen, state=State.READY).cells()
    files = list(chosen.files().filter(id__in=ready.values("file")).order_by("path"))
    parts = []
    for batch in batches(files, FILES_AT_ONCE):
        plans = Plans(chosen, batch)
        for file in batch:
            with suppress(HeldBack):
                plan = plans.of(file)
                parts.append(patch(file.path, plan.source.data, plan.patched()))
    return b"".join(parts)


class Plans:
    """Makes the plans of several files, whose states are read all at once."""

    def __init__(self, chosen: Filter, files: list[TestFile]) -> None:
        self._chosen, platform = chosen, chosen.platform
        states = FileState.objects.filter(file__in=files, platform=platform)
        self._states = {state.file_id: state for state in states.select_related("collection__job")}
        self._tests = grouped(Test.objects.filter(file__in=files), lambda test: test.file_id)
        cells = Cell.objects.filter(file__in=files, platform=platform).values_list(
            "test", "mode", "state", "job__blob", "commit", "result__takes_decorator", named=True
        )
        self._cells = grouped(cells, lambda cell: cell.test)
        selected = chosen.cells().filter(file__in=files)
        self._selected = set(selected.values_list("test", flat=True))
        call_sites = CallSite.objects.filter(
            test__file__in=files, platform=platform, mode=chosen.mode
        )
        places = call_sites.values_list("test", "commit", "file", "line")
        self._lines = grouped(places, lambda place: place[:3])

    def of(self, file: TestFile) -> Plan:
        repository, state = self._chosen.repository, self._states[file.id]
        assert repository.tip  # or no file would be registered
        tree = CommitFiles(repository.git, repository.tip.sha)
        is_current = not state.stale and state.collection.job.blob == file.blob
        if not (source := tree.find(file.path) if is_current else None):
            raise HeldBack(_("Its file, or one that it imports, has changed since. Run it again."))
        task = FileToEdit(tree, file.path, source, self._chosen.mode)
        return Plan(task, list(self._members(file, state.collection)), self._selected)

    def _members(self, file: TestFile, collection: Collection) -> Iterator[MeasuredTest]:
        for test in self._tests[file.id]:
            cells = {cell.mode: cell for cell in self._cells.get(test.id, ())}
            if own := cells.get(self._chosen.mode):
                lines = self._lines.get((test.id, own.commit, file.path), ())
                yield MeasuredTest(
                    test.id,
                    test.class_name,
                    test.case,
                    test.family,
                    origin=Origin.model_validate(collection.origins.get(str(test.id), {})),
                    enabled=collection.enabled.get(str(test.id), []),
                    states={mode: cell.state for mode, cell in cells.items()},
                    is_current=own.job__blob == file.blob,
                    takes_decorator=own.result__takes_decorator,
                    checked_at=frozenset(place[3] for place in lines),
                )

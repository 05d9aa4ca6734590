"""Tests proven under a mode that they have not enabled, and the patch that enables them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from pirboard.dashboard.catalog.models import Test, TestFile
from pirboard.dashboard.grouping import grouped
from pirboard.dashboard.progress.enabling.patch import patch
from pirboard.dashboard.progress.enabling.plan import Advice, Plan
from pirboard.dashboard.progress.enabling.recipes import Member, Task
from pirboard.dashboard.progress.enabling.source import HeldBack
from pirboard.dashboard.progress.enabling.tree import Tree
from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.runs.models import Cell, FileState, Site
from pirboard.dashboard.runs.states import State
from pirboard.runner import Origin


@dataclass(frozen=True)
class ReadyTest:
    test: Test
    advice: Advice


def counts(chosen: Filter) -> dict[str, int]:
    """By mode."""
    return dict(replace(chosen, mode="", state=State.READY).counts("mode"))


def ready_tests(chosen: Filter) -> QuerySet[Test]:
    return replace(chosen, state=State.READY).tests()


def advise(chosen: Filter, tests: Iterable[Test]) -> Iterator[ReadyTest]:
    for file, own in grouped(tests, lambda test: test.file).items():
        try:
            advice, otherwise = plan_for(chosen, file).advice, "Its state has just changed."
        except HeldBack as why:
            advice, otherwise = {}, str(why)
        for test in own:
            yield ReadyTest(test, advice.get(test.id, Advice(held_back=otherwise)))


def patch_for(chosen: Filter) -> bytes:
    """Against the tip. It has every ready test of each file in which the filter finds one."""
    ready = replace(chosen, state=State.READY).cells()
    parts = []
    for file in chosen.files().filter(id__in=ready.values("file")).order_by("path"):
        try:
            plan = plan_for(chosen, file)
            parts.append(patch(file.path, plan.source.data, plan.patched()))
        except HeldBack:
            continue
    return b"".join(parts)


def plan_for(chosen: Filter, file: TestFile) -> Plan:
    tip = chosen.repository.tip
    assert tip  # or no file would be registered
    tree = Tree(chosen.repository.git, tip.sha)
    state = FileState.objects.select_related("collection__job").get(
        file=file, platform=chosen.platform
    )
    source = tree.find(file.path)
    if source is None or state.stale or state.collection.job.blob != file.blob:
        raise HeldBack("Its file, or one that it imports, has changed since. Run it again.")
    return Plan(Task(tree, file.path, source, chosen.mode), list(members(chosen, file, state)))


def members(chosen: Filter, file: TestFile, state: FileState) -> Iterator[Member]:
    cells = Cell.objects.filter(file=file, platform=chosen.platform).values_list(
        "test", "mode", "state", "job__blob", "commit", "result__takes_decorator", named=True
    )
    by_test = grouped(cells, lambda cell: cell.test)
    sites = Site.objects.filter(test__file=file, platform=chosen.platform, mode=chosen.mode)
    places = sites.filter(file=file.path).values_list("test", "commit", "line")
    lines = grouped(places, lambda place: place[:2])
    for test in file.tests.all():
        if own := next((c for c in by_test.get(test.id, ()) if c.mode == chosen.mode), None):
            yield Member(
                test.id,
                test.class_name,
                test.case,
                test.family,
                origin=Origin.model_validate(state.collection.origins.get(str(test.id), {})),
                enabled=state.collection.enabled.get(str(test.id), []),
                states={cell.mode: cell.state for cell in by_test[test.id]},
                is_current=own.job__blob == file.blob,
                takes_decorator=own.result__takes_decorator,
                checked_at=frozenset(place[2] for place in lines.get((test.id, own.commit), ())),
            )

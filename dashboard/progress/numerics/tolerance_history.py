"""One test's diffs and tolerances at each call site, over the tracked branch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Max

from dashboard.catalog.models import Commit, Test
from dashboard.grouping import grouped
from dashboard.runs.models import Platform
from dashboard.runs.results.tolerances import badness, stored_by_call_site
from runner import Comparison

MAX_COMMITS = 100
MAX_RESULTS = 3000  # the newest results of those commits are read


class Reading(NamedTuple):
    """What a chart needs of a result. Whole results would take several times as long to load."""

    result: int
    mode: str
    variant: str
    outcome: str
    call_sites: dict[str, Comparison]

    @classmethod
    def of(cls, pk: int, mode: str, variant: str, outcome: str, made: list[object]) -> "Reading":
        return cls(pk, mode, variant, outcome, stored_by_call_site(made, outcome))


class WorstDiff(NamedTuple):
    """The worst of a mode's variants, seeds and runs at one commit with one build."""

    reading: Reading
    comparison: Comparison | None  # None where the test ran, and this site measured nothing


Series = dict[str, dict[int, WorstDiff]]  # by mode, then by the index of the column


@dataclass(frozen=True)
class Column:
    commit: Commit
    build: str
    readings: list[Reading]

    def points(self, site: str) -> dict[str, WorstDiff]:
        """The worst diff at a call site, by mode."""
        points = {}
        for mode, own in grouped(self.readings, lambda reading: reading.mode).items():
            made = [(each, each.call_sites[site]) for each in own if site in each.call_sites]
            worst = max(made, key=lambda pair: badness(pair[1]), default=None)
            points[mode] = WorstDiff(*worst) if worst else WorstDiff(own[-1], None)
        return points


@dataclass(frozen=True)
class ToleranceHistory:
    columns: list[Column]  # oldest first
    is_cut: bool

    @classmethod
    def of(
        cls,
        test: Test,
        platform: Platform | None,
        modes: list[str] | None = None,
        most: int = MAX_COMMITS,
    ) -> "ToleranceHistory":
        results = test.results.filter(environment__platform=platform, commit__on_branch=True)
        results = results.exclude(outcome__in=["unavailable", "not_applicable"])
        if modes is not None:
            results = results.filter(mode__in=modes)
        depths = results.values_list("commit").annotate(depth=Max("commit__depth"))
        ids = [commit for commit, _ in depths.order_by("-depth")[: most + 1]]
        commits = Commit.objects.in_bulk(ids[:most])
        recent = results.filter(commit__in=commits).order_by("-commit__depth", "-id")
        place = ("commit", "environment", "environment__paddle")
        fields = ("id", "mode", "variant", "outcome", "comparisons")
        rows: list[Any] = list(recent.values_list(*place, *fields)[:MAX_RESULTS])[::-1]
        columns = [
            Column(commits[commit], build, [Reading.of(*row[len(place) :]) for row in own])
            for (commit, _, build), own in grouped(rows, lambda row: row[: len(place)]).items()
        ]
        return cls(columns, len(ids) > most or len(rows) == MAX_RESULTS)

    @cached_property
    def call_sites(self) -> dict[str, Comparison]:
        """Each call site's worst comparison where it was last seen. Today's worst is first."""
        found: dict[str, Comparison] = {}
        for column in reversed(self.columns):
            made = [pair for each in column.readings for pair in each.call_sites.items()]
            unseen = [pair for pair in made if pair[0] not in found]
            for name, comparison in sorted(unseen, key=lambda p: badness(p[1]), reverse=True):
                found.setdefault(name, comparison)
        return found

    def series(self, site: str) -> Series:
        series: Series = {}
        for index, column in enumerate(self.columns):
            for mode, point in column.points(site).items():
                series.setdefault(mode, {})[index] = point
        return series

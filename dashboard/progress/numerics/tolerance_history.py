"""One test's diffs and tolerances at each call site, over the tracked branch."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Max

from dashboard.catalog.models import Commit, Test
from dashboard.grouping import grouped
from dashboard.runs.models import Platform, Result
from dashboard.runs.results.tolerances import badness
from runner import Comparison

MAX_COMMITS = 100
MAX_RESULTS = 3000  # the newest results of those commits are read


@dataclass(frozen=True)
class WorstDiff:
    """The worst of a mode's variants, seeds and runs at one commit with one build."""

    result: Result
    comparison: Comparison | None  # None where the test ran, and this site measured nothing


@dataclass(frozen=True)
class Column:
    commit: Commit
    build: str
    readings: list[tuple[Result, dict[str, Comparison]]]

    def points(self, site: str) -> dict[str, WorstDiff]:
        """The worst diff at a call site, by mode."""
        points = {}
        for mode, own in grouped(self.readings, lambda reading: reading[0].mode).items():
            made = [(result, call_sites[site]) for result, call_sites in own if site in call_sites]
            worst = max(made, key=lambda pair: badness(pair[1]), default=None)
            points[mode] = WorstDiff(*worst) if worst else WorstDiff(own[-1][0], None)
        return points


@dataclass(frozen=True)
class ToleranceHistory:
    columns: list[Column]  # oldest first
    is_cut: bool

    @classmethod
    def of(cls, test: Test, platform: Platform | None) -> "ToleranceHistory":
        results = test.results.filter(environment__platform=platform, commit__on_branch=True)
        results = results.exclude(outcome="unavailable").exclude(outcome="not_applicable")
        depths = results.values_list("commit").annotate(depth=Max("commit__depth"))
        commits = [commit for commit, _ in depths.order_by("-depth")[: MAX_COMMITS + 1]]
        recent = results.filter(commit__in=commits[:MAX_COMMITS]).order_by("-commit__depth", "-id")
        brief = recent.defer("other_attempts", "traceback", "log")
        rows = list(brief.select_related("commit", "environment")[:MAX_RESULTS])[::-1]
        columns = [
            Column(own[0].commit, own[0].environment.paddle, [(r, r.by_call_site()) for r in own])
            for own in grouped(rows, lambda r: (r.commit_id, r.environment_id)).values()
        ]
        return cls(columns, len(commits) > MAX_COMMITS or len(rows) == MAX_RESULTS)

    @cached_property
    def call_sites(self) -> dict[str, Comparison]:
        """Each call site's worst comparison where it was last seen. Today's worst is first."""
        found: dict[str, Comparison] = {}
        for column in reversed(self.columns):
            made = [pair for _, call_sites in column.readings for pair in call_sites.items()]
            for name, comparison in sorted(made, key=lambda p: badness(p[1]), reverse=True):
                found.setdefault(name, comparison)
        return found

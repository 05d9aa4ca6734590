"""Regressions and their culprits, as pages and the API show them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count, Min, Q, QuerySet
from django.utils.translation import gettext as _

from dashboard.catalog.models import Repository, Test
from dashboard.progress.filtering import names
from dashboard.progress.filtering.errors import causes_meant
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.filtering.query import Term
from dashboard.runs.models import Cell, Platform
from dashboard.watch.models import Bisection, RegressedCell, Regression, Triage
from dashboard.watch.models.triage import cause_key

ENDS = ["good_commit", "bad_commit", "good_environment__platform", "bad_environment__platform"]


@dataclass
class Overview:
    """A regression, with what a list shows of it."""

    regression: Regression
    tests: int = 0
    example: str = ""  # one of its files
    modes: list[str] = field(default_factory=list)
    endings: Counter[str] = field(default_factory=Counter)  # cells, by ending; "" if still broken
    triage: Triage | None = None  # its own, or else its cause's
    bisection: Bisection | None = None  # the one that found its culprit, or else the latest

    @property
    def is_fixed(self) -> bool:
        return set(self.endings) == {RegressedCell.Ending.FIXED}

    @property
    def status(self) -> str:
        if not self.regression.closed_at:
            return _("still open")
        return _("recovered") if self.is_fixed else _("closed")


def regressions_of(repository: Repository) -> QuerySet[Regression]:
    return repository.regressions.select_related("platform", "triage", *ENDS)


def found(
    repository: Repository, platform: Platform | None, closed: bool, q: str = ""
) -> QuerySet[Regression]:
    rows = regressions_of(repository).filter(platform=platform, closed_at__isnull=not closed)
    return (matching(rows, Filter(repository, platform, q=q)) if q else rows).defer("suspects")


def matching(rows: QuerySet[Regression], chosen: Filter) -> QuerySet[Regression]:

    def with_test_in(tests: QuerySet[Test]) -> Q:
        return Q(id__in=RegressedCell.objects.filter(test__in=tests).values("regression"))

    def meant_by(text: str) -> Q:
        return Q(cause__in=causes_meant(text, set(rows.values_list("cause", flat=True))))

    def condition(key: str, value: str) -> Q:
        """A regression keeps its cause after its tests have been mended."""
        if key == "error":
            return meant_by(value) | with_test_in(chosen.with_terms(Term(key, (value,))).tests())
        if key:
            return with_test_in(chosen.with_terms(Term(key, (value,))).tests())
        tests = Test.objects.filter(id__in=RegressedCell.objects.values("test"))
        named = with_test_in(tests.filter(names.named(value, tests, "file__path")))
        return named | Q(cause__icontains=value) | Q(triage__in=Triage.objects.mentioning(value))

    words = Q(*(term.holds(condition) for term in chosen.terms if term.is_word))
    words = words | meant_by(" ".join(chosen.words)) if chosen.words[1:] else words
    others = (term.holds(condition) for term in chosen.terms if not term.is_word)
    return rows.filter(words, *others)


def overviews(regressions: Iterable[Regression]) -> list[Overview]:
    rows = {regression.id: Overview(regression) for regression in regressions}
    cells = RegressedCell.objects.filter(regression__in=rows).order_by()
    sizes = cells.values_list("regression").annotate(Count("test", distinct=True), Min("test"))
    paths = dict(
        Test.objects.filter(id__in=[row[2] for row in sizes]).values_list("id", "file__path")
    )
    for pk, tests, example in sizes:
        rows[pk].tests, rows[pk].example = tests, paths[example]
    counts = cells.values_list("regression", "mode", "ending").annotate(Count("id"))
    for pk, mode, ending, count in counts:
        rows[pk].modes = sorted({*rows[pk].modes, mode})
        rows[pk].endings[ending] += count
    bisections = Bisection.objects.filter(regression__in=rows).defer("commits")
    for bisection in sorted(bisections, key=lambda each: (bool(each.culprit), each.id)):
        rows[bisection.regression_id or 0].bisection = bisection
    keys = {cause_key(row.regression.cause) for row in rows.values()}
    of_causes = Triage.objects.filter(regression=None, cause_key__in=keys)
    by_cause = {(triage.repository_id, triage.cause): triage for triage in of_causes}
    for row in rows.values():
        of_cause = by_cause.get((row.regression.repository_id, row.regression.cause))
        row.triage = getattr(row.regression, "triage", of_cause)
    return list(rows.values())


def cells_of(regression: Regression) -> QuerySet[RegressedCell]:
    cells = regression.cells.select_related("test__file", "ended_by")
    return cells.order_by("ending", "test__file__path", "test__class_name", "test__case", "mode")


def culprits_of(test: Test | None) -> list[Bisection]:
    """The bisections that blame a commit for this test, one for each commit, mode and kind."""
    blaming = test.blamed_by.defer("commits").order_by("id") if test else []
    return list({(each.culprit, each.mode, each.call_site): each for each in blaming}.values())


def blaming(repository: Repository, shas: Iterable[str]) -> list[Bisection]:
    bisections = repository.bisections.filter(culprit__in=shas).defer("commits")
    latest = bisections.annotate(tests=Count("blamed")).filter(tests__gt=0).order_by("id")
    return list({(each.test_name, each.mode, each.call_site): each for each in latest}.values())


def open_regression(cell: Cell) -> RegressedCell | None:
    own = RegressedCell.objects.filter(test=cell.test_id, platform=cell.platform_id, mode=cell.mode)
    return own.filter(ending="").select_related("regression", "good_commit").first()

"""What a search finds beside tests that have run: pull requests, causes, and tests in git."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Count, Q

from dashboard.catalog.names import named_with
from dashboard.history.models import History, HistoryStep
from dashboard.history.subjects import pull_number
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.states import FAILED, State

MOST = 5


@dataclass
class Search:
    chosen: Filter

    @cached_property
    def words(self) -> list[str]:
        """The plain words of the search. Empty if it has a filter, which asks only for tests."""
        terms = self.chosen.terms
        is_plain = all(not term.key and not term.negated for term in terms)
        return [term.values[0] for term in terms] if is_plain else []

    @cached_property
    def pr(self) -> int | None:
        typed = [term.values[0] for term in self.chosen.terms if term.key == "pr"]
        return next(filter(None, map(pull_number, [self.chosen.q, *typed])), None)

    @cached_property
    def history(self) -> History | None:
        return History.objects.shown(self.chosen.repository)

    @cached_property
    def tests(self) -> Filter:
        """A PR's number stands for the tests that it changed."""
        is_number = self.pr and pull_number(self.chosen.q)
        return replace(self.chosen, q=f"pr:{self.pr}") if is_number else self.chosen

    def steps(self) -> list[HistoryStep]:
        if not self.history or not (self.pr or self.words):
            return []
        in_title = Q(*(Q(title__icontains=word) for word in self.words))
        steps = self.history.steps.filter(Q(pr=self.pr) if self.pr else in_title)
        return list(steps.reverse()[:MOST])

    def causes(self) -> list[tuple[str, int]]:
        """The causes that have the words, each with the number of tests that it explains."""
        if not self.words or self.pr:
            return []
        cells = self.chosen.all_cells().filter(state__in=[*FAILED, State.FLAKY])
        cells = cells.filter(*(Q(result__cause__icontains=word) for word in self.words))
        counts = cells.values_list("result__cause").annotate(tests=Count("test", distinct=True))
        return list(counts.order_by("-tests", "result__cause")[:MOST])

    def tests_in_git(self) -> int:
        if not self.history or not self.words or self.pr:
            return 0
        named = (named_with(word, "file") for word in self.words)
        return self.history.tests.filter(*named, exists=True).count()

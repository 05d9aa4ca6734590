"""What a search finds beside tests that have run: pull requests, causes, and tests in git."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Count, Q

from dashboard.history.models import History, HistoryStep
from dashboard.history.subjects import pull_number
from dashboard.keeping import kept
from dashboard.progress.filtering import names
from dashboard.progress.filtering.errors import causes_meant
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.filtering.pasted import parts_of
from dashboard.runs.models import Collection, FileState

MOST = 5


@dataclass
class Search:
    chosen: Filter

    @cached_property
    def words(self) -> list[str]:
        """The plain words of the search. Empty if it has a filter, which asks only for tests."""
        return self.chosen.words if all(term.is_word for term in self.chosen.terms) else []

    @cached_property
    def error(self) -> str:
        """The text of the search, if it could be all of an error or part of one."""
        texts = [t.values[0] for t in self.chosen.terms if t.key in ("", "error") and not t.negated]
        return "" if self.pr else " ".join(texts)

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
        """The causes by which tests were found, each with the number that it explains."""
        return _causes_found(self.chosen) if self.error else []

    def import_errors(self) -> list[tuple[str, str, int]]:
        """The files that fail to import with such an error, or have such a name.

        Their tests are unknown. Each is given with its cause and its job.
        """
        if not self.error or any(term.key not in ("", "error") for term in self.chosen.terms):
            return []
        states = FileState.objects.filter(
            platform=self.chosen.platform,
            file__in=self.chosen.files(),
            collection__status=Collection.Status.IMPORT_ERROR,
        )
        rows = sorted(states.values_list("file__path", "collection__cause", "collection__job"))
        meant = set(causes_meant(self.error, {cause for _, cause, _ in rows}))
        named = (
            [part.lower() for part in parts_of(self.words[0])[:1]] if len(self.words) == 1 else []
        )
        return [row for row in rows if row[1] in meant or any(n in row[0].lower() for n in named)]

    def tests_in_git(self) -> int:
        if not self.history or not self.words or self.pr:
            return 0
        return _named_in_git(self.history, tuple(self.words))


@kept()
def _named_in_git(history: History, words: tuple[str, ...]) -> int:
    tests = history.tests.filter(exists=True)
    return tests.filter(*(names.named(word, tests, "file") for word in words)).count()


@kept()
def _causes_found(chosen: Filter) -> list[tuple[str, int]]:
    pasted = [t.values[0] for t in chosen.terms if t.key == "error" and not t.negated]
    if not (pasted or chosen.has_words_of_errors):
        return []
    said = Q(*(Q(cause__in=chosen.matches.causes_with(word)) for word in chosen.words))
    said = said and said | Q(cause__in=chosen.causes_of_sentence)
    rest = (term for term in chosen.terms if term.negated or term.key not in ("", "error"))
    found = chosen.with_terms(*rest).failures()
    found = found.filter(said, *map(chosen.matches.failing_with, pasted))
    counts = found.values_list("cause").annotate(tests=Count("test", distinct=True))
    return list(counts.order_by("-tests", "cause")[:MOST])

"""What the words and errors of a search find. Each is looked up once for a page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q, QuerySet

from dashboard.catalog.models import Repository, Test
from dashboard.id_lists import JoinedIds, id_list
from dashboard.progress.filtering import errors, names
from dashboard.progress.filtering.planning import ReadOnce
from dashboard.runs.models import Failure, Platform


class Found(NamedTuple):
    """The ids of some tests, and of their files."""

    tests: list[str]  # joined, for each file
    files: list[int]


@dataclass
class TextMatches:
    repository: Repository
    platform: Platform | None
    _named: dict[str, Found] = field(default_factory=dict)
    by_terms: dict[object, Found] = field(default_factory=dict)  # kept for `Filter`
    _failing: dict[str, Q] = field(default_factory=dict)

    @property
    def _tests(self) -> QuerySet[Test]:
        return Test.objects.filter(file__repository=self.repository)

    @property
    def failures(self) -> QuerySet[Failure]:
        return Failure.objects.filter(platform=self.platform, file__repository=self.repository)

    @cached_property
    def _causes(self) -> list[str]:
        return list(self.failures.values_list("cause", flat=True).distinct())

    def named(self, word: str) -> Found:
        """The tests with this word in their name or operator."""
        if word not in self._named:
            found = names.named(word, self._tests, "file__path") | Q(
                operator__iexact=operator(word)
            )
            self._named[word] = self.found(found)
        return self._named[word]

    def found(self, condition: Q) -> Found:
        tests = self._tests.filter(ReadOnce(condition))
        by_file = dict(tests.values_list("file").annotate(JoinedIds("id")))
        return Found(list(by_file.values()), list(by_file))

    def has_operator(self, words: Sequence[str]) -> bool:
        return self._tests.filter(operator__in=[*map(operator, words)]).exists()

    def causes_with(self, word: str) -> list[str]:
        return [cause for cause in self._causes if word.lower() in cause.lower()]

    def causes_of_sentence(self, words: Sequence[str]) -> list[str]:
        """Several words may be an error's message, whose numbers and paths no cause has."""
        return errors.causes_meant(" ".join(words), self._causes) if len(words) > 1 else []

    def failing_with(self, text: str) -> Q:
        """A condition on failures. What no cause has is looked for in tracebacks and logs."""
        if text not in self._failing:
            meant = errors.causes_meant(text, self._causes)
            if meant or errors.is_a_cause(text):
                self._failing[text] = Q(cause__in=meant)
            else:
                shown = Q(result__traceback__contains=text) | Q(result__log__contains=text)
                ids = self.failures.filter(shown).values_list("id", flat=True)
                self._failing[text] = Q(id__in=id_list(ids))
        return self._failing[text]


def operator(word: str) -> str:
    return word.lower().removeprefix("pd_op.")

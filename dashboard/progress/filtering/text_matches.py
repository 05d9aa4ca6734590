"""What the words and errors of a search find. Each is looked up once for a page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import Q, QuerySet

from dashboard.catalog.models import Test
from dashboard.id_lists import JoinedIds, id_list
from dashboard.keeping import kept
from dashboard.progress.filtering import errors, names
from dashboard.progress.filtering.planning import ReadOnce
from dashboard.progress.filtering.query import MAX_TERMS
from dashboard.runs.models import Failure

if TYPE_CHECKING:
    from dashboard.progress.filtering.filter import Filter


class Found(NamedTuple):
    """The ids of some tests, and of their files."""

    tests: list[str]  # joined, for each file
    files: list[int]


@dataclass
class TextMatches:
    everything: "Filter"
    by_terms: dict[object, Found] = field(default_factory=dict)  # for `Filter`
    _failing: dict[str, Q] = field(default_factory=dict)

    def named(self, word: str) -> Found:
        """The tests with this word in their name or operator."""
        return _named(self.everything, word)

    def has_operator(self, words: Sequence[str]) -> bool:
        return _tests(self.everything).filter(operator__in=[*map(operator, words)]).exists()

    def causes_with(self, word: str) -> list[str]:
        return [cause for cause in _causes(self.everything) if word.lower() in cause.lower()]

    def causes_of_sentence(self, words: Sequence[str]) -> list[str]:
        """Several words may be an error's message, whose numbers and paths no cause has."""
        return errors.causes_meant(" ".join(words), _causes(self.everything)) if words[1:] else []

    def failing_with(self, text: str) -> Q:
        """A condition on failures. What no cause has is looked for in tracebacks and logs."""
        if text not in self._failing:
            meant = errors.causes_meant(text, _causes(self.everything))
            if meant or errors.is_a_cause(text):
                self._failing[text] = Q(cause__in=meant)
            else:
                shown = Q(result__traceback__contains=text) | Q(result__log__contains=text)
                ids = _failures(self.everything).filter(shown).values_list("id", flat=True)
                self._failing[text] = Q(id__in=id_list(ids))
        return self._failing[text]


def found(chosen: "Filter", condition: Q) -> Found:
    tests = _tests(chosen).filter(ReadOnce(condition))
    by_file = dict(tests.values_list("file").annotate(JoinedIds("id")))
    return Found(list(by_file.values()), list(by_file))


@kept(2 * MAX_TERMS)
def _named(everything: "Filter", word: str) -> Found:
    by_name = names.named(word, _tests(everything), "file__path")
    return found(everything, by_name | Q(operator__iexact=operator(word)))


@kept()
def _causes(everything: "Filter") -> list[str]:
    return list(_failures(everything).values_list("cause", flat=True).distinct())


def _tests(chosen: "Filter") -> QuerySet[Test]:
    return Test.objects.filter(file__repository=chosen.repository)


def _failures(chosen: "Filter") -> QuerySet[Failure]:
    return Failure.objects.filter(platform=chosen.platform, file__repository=chosen.repository)


def operator(word: str) -> str:
    return word.lower().removeprefix("pd_op.")

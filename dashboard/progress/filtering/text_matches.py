"""What the words and errors of a search find. Each is looked up once for a page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from dashboard.catalog.models import Repository, Test
from dashboard.id_lists import JoinedIds, id_list
from dashboard.progress.filtering import errors, names
from dashboard.progress.filtering.planning import ReadOnce
from dashboard.runs.models import Failure, Platform


class Found(NamedTuple):
    """Some tests. A file whose tests are all among them needs no list of those."""

    whole_files: list[int]
    of_other_files: dict[int, str]  # the tests' ids, joined

    @property
    def files(self) -> list[int]:
        return [*self.whole_files, *self.of_other_files]

    def condition(self, test: str) -> Q:
        """For rows with a `file`, and their test's id in the field `test`."""
        listed = Q(**{f"{test}__in": id_list(self.of_other_files.values())})
        return Q(file__in=id_list(self.whole_files)) | listed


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
        meets = Q(ReadOnce(condition))
        rows = self._tests.values_list("file").annotate(
            size=Count("id"), ids=JoinedIds("id", filter=meets)
        )
        found = Found([], {})
        for file, size, ids in rows:
            if ids and ids.count(",") + 1 == size:
                found.whole_files.append(file)
            elif ids:
                found.of_other_files[file] = ids
        return found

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

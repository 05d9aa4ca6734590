"""Conditions on a test's name. They hold alike for tests that have run and for those in git."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q, QuerySet

from dashboard.catalog.names import named_with
from dashboard.progress.filtering import pasted


def named(word: str, tests: QuerySet[Any], path: str) -> Q:
    """The most exact reading of a word that finds one of `tests`, whose paths are in `path`."""
    *exact, loose = dict.fromkeys(readings(word, path))
    return next((each for each in exact if tests.filter(each).exists()), loose)


def readings(word: str, path: str) -> Iterator[Q]:
    parts = pasted.parts_of(word) or [word]
    anywhere = [named_with(part, path) for part in parts]
    if len(parts) > 1:  # or TestMean.test_grad would also find TestMeanFP16.test_grad
        yield Q(*anywhere[:-2], class_name__iexact=parts[-2], case__iexact=parts[-1])
        yield Q(*anywhere[:-1], class_name__iexact=parts[-1])
    if parts != [word]:
        yield Q(named_with(word, path))
    yield Q(*anywhere)
    if file := pasted.file_of_ctest_name(word):
        yield Q(**{f"{path}__iendswith": f"/{file}"})


def in_folder(typed: str, path: str) -> Q:
    """In a folder that is named by its whole path, or by the end of its path."""
    folder = typed.replace("\\", "/").removeprefix("./").strip("/")
    return Q(**{f"{path}__istartswith": f"{folder}/"}) | Q(**{f"{path}__icontains": f"/{folder}/"})

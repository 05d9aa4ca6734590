"""A search among the tests that git has, whether or not they have run."""

from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.db.models.lookups import In

from dashboard.history.models import Change, SourceTest
from dashboard.progress.filtering import names
from dashboard.progress.filtering.filter import Filter

WRITTEN = ("", "dir", "family", "pr")  # the other filters ask what was measured


def found_in_git(chosen: Filter, tests: QuerySet[SourceTest]) -> QuerySet[SourceTest]:
    if any(term.key not in WRITTEN for term in chosen.terms):
        return tests.filter(has_run_as(chosen))

    def condition(key: str, value: str) -> Q:
        match key:
            case "dir":
                return names.in_folder(value, "file")
            case "family":
                return Q(family=value)
            case "pr":
                changes = Change.objects.filter(step__pr=int(value), step__is_start=False)
                return Q(id__in=changes.values("test"))
        return names.named(value, tests, "file")

    written = Q(*(term.holds(condition) for term in chosen.terms))
    finds_more = chosen.has_words_of_errors or (
        chosen.words and chosen.matches.has_operator(chosen.words)
    )
    return tests.filter(written | has_run_as(chosen) if finds_more else written)


def has_run_as(chosen: Filter) -> Q:
    found = chosen.tests().annotate(name=full_name("file__path"))
    return Q(In(full_name("file"), found.values("name")))


def full_name(path: str) -> Concat:
    return Concat(path, Value("::"), "class_name", Value("::"), "case", output_field=TextField())

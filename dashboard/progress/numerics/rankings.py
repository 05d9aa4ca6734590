"""Ranked lists over the suite's numeric checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.db.models import Case, Expression, F, OuterRef, Q, QuerySet, When
from django.utils.translation import gettext_lazy as _

from dashboard.keeping import kept
from dashboard.progress.filtering.current_results import (
    current_call_sites,
    is_found,
    results_behind,
)
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.filtering.paging import RowsById
from dashboard.progress.numerics.near_misses import only_on_tolerance
from dashboard.runs.models import CallSite, Result
from dashboard.runs.models.call_sites import GROWN, NEAR
from dashboard.runs.states import FAILED

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@kept(4)
def near_limit(chosen: Filter) -> RowsById[CallSite]:
    call_sites = current_call_sites(chosen).filter(passed=True, tolerance_used__gte=NEAR)
    return _in_order(call_sites, "-tolerance_used")


@kept(4)
def grown(chosen: Filter) -> RowsById[CallSite]:
    call_sites = current_call_sites(chosen).filter(growth__gte=GROWN)
    lowest = {
        "lowest_sha": F("lowest_commit__sha"),
        "lowest_build": F("lowest_environment__paddle"),
    }
    return _in_order(call_sites, "-growth", "-usual_diff", **lowest)


@kept(4)
def loose(chosen: Filter) -> RowsById[CallSite]:
    """Modes share a tolerance, so a call site is listed for the mode that uses most of it."""
    call_sites = current_call_sites(chosen).filter(is_loose=True)
    if not chosen.mode:
        same = {name: OuterRef(name) for name in ("test", "platform", "name", "commit")}
        ahead = Q(slack__lt=OuterRef("slack")) | Q(slack=OuterRef("slack"), id__lt=OuterRef("id"))
        others = CallSite.objects.filter(ahead, mode__in=chosen.modes, slack__gt=0, **same)
        call_sites = call_sites.exclude(is_found(others))
    return _in_order(call_sites, "-slack")


@kept(4)
def zeros_pass(chosen: Filter) -> RowsById[CallSite]:
    call_sites = current_call_sites(chosen).filter(zeros_pass=True)
    return _in_order(call_sites.alias(blindness=F("scale") / (F("atol") + F("rtol"))), "blindness")


@kept(4)
def rescued(chosen: Filter) -> RowsById[CallSite]:
    return _in_order(current_call_sites(chosen).filter(rescued_by__gt=""), "-commit__depth")


def _in_order(call_sites: QuerySet[CallSite], *first: str, **shown: F) -> RowsById[CallSite]:
    whole = CallSite.objects.select_related("test__file").annotate(**shown)
    return RowsById(call_sites.order_by(*first, "test", "id"), whole)


@kept(4)
def tolerance_failures(chosen: Filter) -> RowsById[Result]:
    near_misses = only_on_tolerance(results_behind(chosen, FAILED))
    return _results_in_order(near_misses, "max_rel_diff")


@kept(4)
def values_unchecked(chosen: Filter) -> RowsById[Result]:
    """The reasons that are most often a mistake come first."""
    reasons = Result.ValueCheck.meaning(False)[::-1]
    found = results_behind(chosen).filter(proof="proven", value_check__in=reasons)
    rank = Case(*(When(value_check=reason, then=n) for n, reason in enumerate(reasons)))
    return _results_in_order(found, rank)


@kept(4)
def across_modes(chosen: Filter) -> RowsById[Result]:
    found = results_behind(chosen).filter(across_finding__in=Result.Finding.values)
    rank = Case(
        *(When(across_finding=kind, then=n) for n, kind in enumerate(Result.Finding.values))
    )
    is_nan = Case(When(across_diff__lt=0, then=0), default=1)  # NaN is stored as -1
    return _results_in_order(found, rank, is_nan, F("across_diff").desc(nulls_last=True))


def _results_in_order(results: QuerySet[Result], *first: str | Expression) -> RowsById[Result]:
    whole = Result.objects.brief().select_related("test__file")
    return RowsById(results.order_by(*first, "test", "id"), whole)


@dataclass(frozen=True)
class Ranking:
    title: "StrOrPromise"
    meaning: "StrOrPromise"
    rows: Callable[[Filter], RowsById[Any]]
    column: "StrOrPromise" = ""  # heads the figure by which call sites are ranked


DIFFS = {
    "near": Ranking(
        _("Near the limit"),
        _("Checks that pass on half or more of their tolerance. They are the next to fail."),
        near_limit,
        _("Used"),
    ),
    "failing": Ranking(
        _("Fail only on tolerance"),
        _(
            "These pass once their tolerance is wider. The smallest atol, or else rtol, that "
            "would do is given as information: the diff may well be a fault."
        ),
        tolerance_failures,
    ),
    "grown": Ranking(
        _("Grown"),
        _(
            "Diffs that are at least twice the smallest seen at an earlier commit or build, "
            "with the same seed."
        ),
        grown,
        _("Growth"),
    ),
}
WEAK_CHECKS = {
    "loosened": Ranking(
        _("Loosened to pass"),
        _("Checks that pass, and would fail the tolerance that was applied before."),
        rescued,
        _("Passes only because"),
    ),
    "loose": Ranking(
        _("Too loose"),
        _(
            "Tolerances at least 1,000 times both the worst diff ever seen in any mode and one "
            "rounding error of the dtype."
        ),
        loose,
        _("Wider than needed"),
    ),
    "zeros": Ranking(
        _("Zeros would pass"),
        _("The values are smaller than the tolerance, so an all-zero output would pass too."),
        zeros_pass,
        _("Largest value"),
    ),
    "unchecked": Ranking(
        _("Values unchecked"),
        _(
            "Proven passes that wrong numbers from their mode would not fail. That is right for "
            "a test of shapes or errors, and a gap in any other."
        ),
        values_unchecked,
    ),
}
RANKINGS = DIFFS | WEAK_CHECKS

"""Where the files of campaigns stand, from a number of queries that does not depend on theirs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, QuerySet, Sum, TextChoices, Value
from django.utils.translation import gettext_lazy as _

from dashboard.campaigns import claims
from dashboard.campaigns.models import Campaign, Member, Membership
from dashboard.catalog.models import Test
from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Cell, Collection, FileState, Platform, Subtotal
from dashboard.runs.states import State


class WorkStatus(TextChoices):
    OPEN = "open", _("open to claim")
    CLAIMED = "claimed", _("claimed")
    IN_REVIEW = "in_review", _("has a PR")
    DONE = "done", _("done")
    NOT_APPLICABLE = "not_applicable", _("not applicable")

    @property
    def symbol(self) -> str:
        return dict(zip(WorkStatus, "🔵🙋🚧✅⚪", strict=True))[self]


NO_WORK = {State.MIGRATED.value, State.NOT_APPLICABLE.value}


Counts = dict[int, dict[str, int]]  # of each file's tests, by state


@dataclass
class Standing:
    """One campaign's files, each by its id."""

    live: dict[int, claims.LiveClaim]
    listed: dict[int, claims.ListedClaim]
    counts: Counts
    unknown: set[int]  # which may have some of its tests

    @cached_property
    def stages(self) -> dict[int, WorkStatus]:
        """Done is measured. No claim or merged PR makes it so."""
        stages = dict.fromkeys([*self.counts, *self.unknown], WorkStatus.OPEN)
        in_review = {file: each.is_in_review for file, each in self.listed.items()}
        in_review |= {file: bool(each.pr) for file, each in self.live.items()}
        for file in in_review.keys() & stages.keys():
            stages[file] = WorkStatus.IN_REVIEW if in_review[file] else WorkStatus.CLAIMED
        for file, own in self.counts.items():
            if own.keys() <= NO_WORK:
                stages[file] = (
                    WorkStatus.DONE if State.MIGRATED in own else WorkStatus.NOT_APPLICABLE
                )
        return stages

    def total(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for own in self.counts.values():
            for state, count in own.items():
                total[state] += count
        return total


def standings_of(campaigns: Sequence[Campaign], chosen: Filter) -> dict[int, Standing]:
    live, listed = claims.live_claims_of_each(campaigns), claims.listed_claims_of_each(campaigns)
    memberships = Membership.of_each(campaigns)
    for campaign in campaigns:
        vars(campaign).setdefault("membership", memberships[campaign.id])
    measured = _measured(chosen.whole(), *campaigns)
    return {pk: Standing(live[pk], listed[pk], *own) for pk, own in measured.items()}


@kept()
def _measured(chosen: Filter, *campaigns: Campaign) -> dict[int, tuple[Counts, set[int]]]:
    """For each campaign, its counts and the files whose tests are unknown."""
    platform = chosen.platform
    counts: dict[int, Counts] = {campaign.id: {} for campaign in campaigns}
    unknown: dict[int, set[int]] = {campaign.id: set() for campaign in campaigns}
    first, *others = (counts_of(campaign, platform) for campaign in campaigns)
    for file, state, pk, count in first.union(*others, all=True) if others else first:
        counts[pk].setdefault(file, {})[state] = count
    imported = FileState.objects.filter(platform=platform).exclude(
        collection__status=Collection.Status.IMPORT_ERROR
    )
    members = Member.objects.filter(campaign__in=campaigns, file__registered=True).order_by()
    unseen = members.exclude(file__in=imported.values("file"))
    for pk, file in unseen.values_list("campaign", "file"):
        if file not in counts[pk]:
            unknown[pk].add(file)
    return {pk: (counts[pk], unknown[pk]) for pk in counts}


def counts_of(campaign: Campaign, platform: Platform | None) -> QuerySet[Any]:
    """Rows of a file, a state, the campaign's id and a number of tests."""
    own = {"platform": platform, "mode": campaign.mode, "file__in": campaign.files()}
    pk = Value(campaign.id)
    if campaign.has_only_whole_files():  # which have subtotals, far fewer than their cells
        rows = Subtotal.objects.filter(**own).values_list("file", "state")
        return rows.annotate(campaign=pk, count=Sum("tests"))
    tests = Test.objects.filter(campaign.holds(), file__in=campaign.files())
    cells = Cell.objects.filter(**own, test__in=tests).values_list("file", "state")
    return cells.annotate(campaign=pk, count=Count("id"))

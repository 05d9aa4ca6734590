"""Where the files of campaigns stand, from a number of queries that does not depend on theirs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import Count, QuerySet, Sum, TextChoices, Value
from django.utils.translation import gettext_lazy as _

from dashboard.campaigns import claims
from dashboard.campaigns.models import Campaign, Member
from dashboard.catalog.models import Test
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


@dataclass
class Standing:
    """One campaign's files, each by its id."""

    live: dict[int, claims.LiveClaim]
    listed: dict[int, claims.ListedClaim]
    counts: dict[int, dict[str, int]] = field(default_factory=dict)  # of its tests, by state
    unknown: set[int] = field(default_factory=set)  # which may have some of its tests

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


def standings_of(campaigns: Sequence[Campaign], platform: Platform | None) -> dict[int, Standing]:
    live, listed = claims.live_claims_of_each(campaigns), claims.listed_claims_of_each(campaigns)
    found = {each.id: Standing(live[each.id], listed[each.id]) for each in campaigns}
    members = Member.objects.filter(campaign__in=campaigns, file__registered=True).order_by()
    narrowed = set(members.exclude(class_name="").values_list("campaign", flat=True).distinct())
    for campaign in campaigns:
        vars(campaign)["names_classes"] = campaign.id in narrowed
    first, *others = (counts_of(campaign, platform) for campaign in campaigns)
    for file, state, pk, count in first.union(*others, all=True) if others else first:
        found[pk].counts.setdefault(file, {})[state] = count
    imported = FileState.objects.filter(platform=platform).exclude(
        collection__status=Collection.Status.IMPORT_ERROR
    )
    for pk, file in members.exclude(file__in=imported.values("file")).values_list(
        "campaign", "file"
    ):
        if file not in found[pk].counts:
            found[pk].unknown.add(file)
    return found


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

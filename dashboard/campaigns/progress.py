"""How far a campaign has come, file by file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dashboard.campaigns import claims
from dashboard.campaigns.models import Campaign
from dashboard.campaigns.past import Past, burnup_of, past_of
from dashboard.campaigns.standings import Standing, WorkStatus, standings_of
from dashboard.history.models import History
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.files import FileStatus, file_statuses
from dashboard.progress.overview.totals import StateCounts
from dashboard.progress.trends.burnup import BurnUp, Line
from dashboard.runs.models import Platform

LEFT = (WorkStatus.OPEN, WorkStatus.CLAIMED, WorkStatus.IN_REVIEW)


@dataclass
class CampaignFile:
    """A file of a campaign."""

    id: int  # of the TestFile
    status: FileStatus
    tally: StateCounts
    live_claim: claims.LiveClaim | None
    listed_claim: claims.ListedClaim | None
    stage: WorkStatus


@dataclass
class CampaignFiles(Sequence[CampaignFile]):
    """Some of a campaign's files, by path. Only those that are asked for are read."""

    progress: "CampaignProgress"
    ids: list[int]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return self.progress.files_with(self.ids[place])
        return self.progress.files_with([self.ids[place]])[0]

    def __iter__(self) -> Iterator[CampaignFile]:
        return iter(self.progress.files_with(self.ids))


@dataclass
class CampaignProgress:
    campaign: Campaign
    platform: Platform | None

    @classmethod
    def of_each(
        cls, campaigns: Sequence[Campaign], platform: Platform | None
    ) -> list["CampaignProgress"]:
        found = [cls(campaign, platform) for campaign in campaigns]
        standings = standings_of(list(campaigns), found[0].chosen) if found else {}
        for progress in found:
            progress.standing = standings[progress.campaign.id]
        return found

    @cached_property
    def standing(self) -> Standing:
        return standings_of([self.campaign], self.chosen)[self.campaign.id]

    @cached_property
    def chosen(self) -> Filter:
        campaign = self.campaign
        return Filter(campaign.repository, self.platform, mode=campaign.mode, q=campaign.term)

    @cached_property
    def history(self) -> History | None:
        history = History.objects.shown(self.campaign.repository)
        return history if history and history.read else None

    @cached_property
    def files(self) -> CampaignFiles:
        """Files whose tests are unknown are included, since they may have some of its tests."""
        stages = self.standing.stages
        by_path = file_statuses(self.chosen).values()
        return CampaignFiles(self, [file.id for file in by_path if file.id in stages])

    def files_with(self, ids: Iterable[int | None]) -> list[CampaignFile]:
        """Those that the campaign has, in the same order."""
        own = self.standing
        statuses = {status.id: status for status in file_statuses(self.chosen).values()}
        wanted = [pk for pk in ids if pk and pk in own.stages and pk in statuses]

        def file(pk: int) -> CampaignFile:
            tally = StateCounts(self.campaign.mode, Counter(own.counts.get(pk)))
            claimed = own.live.get(pk), own.listed.get(pk)
            return CampaignFile(pk, statuses[pk], tally, *claimed, own.stages[pk])

        return list(map(file, wanted))

    @cached_property
    def tally(self) -> StateCounts:
        return StateCounts(self.campaign.mode, self.standing.total())

    def files_at(self, stage: str) -> CampaignFiles:
        """The files at one stage, those that are `left`, or for any other word all of them."""
        wanted = (
            LEFT if stage == "left" else [stage] if stage in WorkStatus.values else list(WorkStatus)
        )
        stages = self.standing.stages
        return CampaignFiles(self, [pk for pk in self.files.ids if stages[pk] in wanted])

    @property
    def unknown_files(self) -> int:
        return len(self.standing.unknown)

    @cached_property
    def stages(self) -> list[tuple[WorkStatus, int]]:
        counts = Counter(self.standing.stages.values())
        return [(stage, counts[stage]) for stage in WorkStatus]

    @cached_property
    def past(self) -> Past:
        return past_of(self.campaign, self.history)

    @property
    def burnup(self) -> tuple[BurnUp, Line]:
        return burnup_of(self.past, self.chosen.whole(), self.campaign.repository.changes)

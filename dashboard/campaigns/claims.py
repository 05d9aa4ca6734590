"""Who works on which file. A claim lapses after two weeks with no pull request."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import Role, record, role_of
from dashboard.campaigns import wordings
from dashboard.campaigns.models import Campaign, Claim, ListRow, ReportedStatus
from dashboard.catalog.models import Repository, TestFile
from dashboard.history.models import HistoryStep
from runner import SetupError

CLAIM_LASTS = timedelta(weeks=2)


@dataclass(frozen=True)
class LiveClaim:
    claim: Claim
    pr: int | None  # its pull request, unless that is known to be closed
    lapses_at: datetime | None  # None while it has an open pull request


def live_claims(campaign: Campaign) -> dict[int, LiveClaim]:
    """The claims that have not lapsed, by the id of their file."""
    return live_claims_of_each([campaign])[campaign.id]


def live_claims_of_each(campaigns: Sequence[Campaign]) -> dict[int, dict[int, LiveClaim]]:
    claims = list(Claim.objects.filter(campaign__in=campaigns).select_related("user", "file"))
    ended = ended_at(campaigns[0].repository, {claim.pr for claim in claims if claim.pr})
    opened = open_pulls(campaigns[0].repository, {claim.file.path for claim in claims})
    found: dict[int, dict[int, LiveClaim]] = {campaign.id: {} for campaign in campaigns}
    for claim in claims:
        pr = opened.get((claim.user.username.lower(), claim.file.path))
        pr = claim.pr if claim.pr and claim.pr not in ended else pr
        since = max(claim.claimed_at, ended.get(claim.pr, claim.claimed_at))
        if pr or since + CLAIM_LASTS > timezone.now():
            lapses_at = None if pr else since + CLAIM_LASTS
            found[claim.campaign_id][claim.file_id] = LiveClaim(claim, pr, lapses_at)
    return found


@dataclass(frozen=True)
class ListedClaim:
    """A claim that an imported list records. It stops nobody from claiming the file here."""

    claimants: list[str]
    prs: list[int]
    is_in_review: bool


def listed_claims_of_each(campaigns: Sequence[Campaign]) -> dict[int, dict[int, ListedClaim]]:
    """Those that have not lapsed, by the id of their campaign and of their file."""
    under_way = (ReportedStatus.CLAIMED, ReportedStatus.IN_REVIEW)
    own = ListRow.objects.filter(campaign__in=campaigns, status__in=under_way)
    rows = list(own.defer("cells", "cases"))
    ended = ended_at(campaigns[0].repository, {pr for row in rows for pr in row.prs})
    found: dict[int, dict[int, ListedClaim]] = {campaign.id: {} for campaign in campaigns}
    for row in rows:
        prs = [pr for pr in row.prs if pr not in ended]
        is_in_review = bool(prs) if row.prs else row.status == ReportedStatus.IN_REVIEW
        since = max(ended[pr] for pr in row.prs) if row.prs and not prs else row.claimed_since
        if row.file_id and (is_in_review or since + CLAIM_LASTS > timezone.now()):
            found[row.campaign_id][row.file_id] = ListedClaim(row.claimants, prs, is_in_review)
    return found


def ended_at(repository: Repository, numbers: set[int]) -> dict[int | None, datetime]:
    closed = repository.pulls.filter(number__in=numbers, is_open=False)
    merged = HistoryStep.objects.filter(history__repository=repository, pr__in=numbers)
    rows = [*closed.values_list("number", "updated_at"), *merged.values_list("pr", "committed_at")]
    return {number: at for number, at in rows if at}


def open_pulls(repository: Repository, paths: set[str]) -> dict[tuple[str, str], int | None]:
    """The numbers of open pull requests, by their author and each file that they affect."""
    pulls = repository.pulls.filter(is_open=True, latest__picks__path__in=paths)
    rows = pulls.values_list("author", "latest__picks__path", "number")
    return {(author.lower(), path): number for author, path, number in rows}


@transaction.atomic
def claim(campaign: Campaign, file: TestFile, user: User, note: str, pr: int | None) -> None:
    """Claim a file, or change one's own claim. A change does not make it last longer."""
    list(Campaign.objects.select_for_update(no_key=True).filter(id=campaign.id).values("id"))
    current = live_claims(campaign).get(file.id)
    if current and current.claim.user != user:
        raise SetupError(wordings.ALREADY_CLAIMED(user=current.claim.user))
    fields = {"user": user, "note": note, "pr": pr}
    since = current.claim.claimed_at if current else timezone.now()
    campaign.claims.update_or_create(file=file, defaults=fields | {"claimed_at": since})
    record(
        user,
        actions.CHANGED_CLAIM if current else actions.CLAIMED,
        actions.IN(file=file, campaign=campaign),
    )
    campaign.repository.touch()


@transaction.atomic
def release(campaign: Campaign, file: TestFile, user: User) -> None:
    claims = campaign.claims.filter(file=file)
    if role_of(user) < Role.MAINTAINER and claims.exclude(user=user).exists():
        raise SetupError(wordings.NOT_YOUR_CLAIM())
    if claims.delete()[0]:
        record(user, actions.RELEASED, actions.IN(file=file, campaign=campaign))
        campaign.repository.touch()

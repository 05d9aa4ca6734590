"""Which of GitHub's pull requests are checked without being asked for, and in what order."""

from datetime import datetime, timedelta

from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from dashboard.catalog.models import Repository
from dashboard.pulls import fetching, pushes
from dashboard.pulls.models import Check, Options, Pull
from dashboard.pulls.setbacks import Setbacks, Task

# A push older than this is backlog. It waits for room, so that new pushes get the workers.
FRESH = timedelta(hours=1)
MAX_UNDER_WAY = 5


def recent_since(options: Options) -> datetime:
    return timezone.now() - timedelta(days=options.recent_days)


def why_not_followed(pull: Pull, options: Options) -> str:
    """For a page. Empty if the latest push is checked by itself, or is not from GitHub."""
    if not (pull.is_open and pull.pushed_at and options.branch):
        return ""
    if pull.is_draft and not options.drafts:
        return _("A draft is checked only when asked.")
    if pull.base_ref != options.branch and not options.other_branches:
        return _("It is against %(branch)s, so it is checked only when asked.") % {
            "branch": pull.base_ref
        }
    if pull.pushed_at < recent_since(options):
        return ngettext(
            "It has had no push for %(days)s day, so it is checked only when asked.",
            "It has had no push for %(days)s days, so it is checked only when asked.",
            options.recent_days,
        ) % {"days": options.recent_days}
    return ""


def check_next(repository: Repository) -> bool:
    """Check the newest push that has no check. False if none is due."""
    options, setbacks = Options.of(repository), Setbacks(repository)
    due = [n for n in unchecked_numbers(options) if setbacks.is_due(Task.PLAN, n)]
    if not due:
        return False
    number = min(due, key=lambda number: setbacks.has_failed(number, Task.PLAN))
    pull = repository.pulls.get(number=number)
    with setbacks.attempt(Task.PLAN, number):
        if not pull.pushed_at_is_guess or commit_is_recent(pull, options):
            pushes.check_push(pull)
    return True


def unchecked_numbers(options: Options) -> list[int]:
    if not options.branch:  # GitHub has not been polled yet
        return []
    pulls = options.repository.pulls.filter(is_open=True, pushed_at__gte=recent_since(options))
    if not options.drafts:
        pulls = pulls.filter(is_draft=False)
    if not options.other_branches:
        pulls = pulls.filter(base_ref=options.branch)
    under_way = [Check.Status.WAITING, Check.Status.RUNNING]
    if options.repository.pulls.filter(latest__status__in=under_way).count() >= MAX_UNDER_WAY:
        pulls = pulls.filter(pushed_at__gte=timezone.now() - FRESH)
    superseded = Q(latest__status=Check.Status.SUPERSEDED)
    checked = Q(latest__head__sha=F("head_sha"), latest__base_ref=F("base_ref")) & ~superseded
    numbers = pulls.exclude(checked).order_by("-pushed_at", "-number").values_list("number")
    return [number for (number,) in numbers if number]


def commit_is_recent(pull: Pull, options: Options) -> bool:
    """GitHub gives no time of a push, and a comment makes an old pull request look new."""
    assert pull.number and pull.pushed_at
    git = pull.repository.git
    committed_at, _subject = git.describe(fetching.fetch_head(pull.repository, pull.number))
    pushed_at = min(committed_at, pull.pushed_at)
    guessed = Pull.objects.filter(id=pull.id, pushed_at_is_guess=True)
    guessed.update(pushed_at=pushed_at, pushed_at_is_guess=False)
    return pushed_at >= recent_since(options)

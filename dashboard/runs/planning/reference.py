"""Each platform's reference build, whose results make its progress. Other runs are scratch."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Commit, Repository
from dashboard.runs import wordings
from dashboard.runs.jobs.dispatch import best_environment
from dashboard.runs.models import Environment, Platform
from runner import SetupError


def counts(environment: Environment, commit: Commit) -> bool:
    """Whether this build's results at this commit make progress.

    A platform that has no reference build takes the first one that runs on the tracked branch.
    """
    if environment.host_id:
        return environment.paddle_commit == commit.sha
    platform = Platform.objects.filter(id=environment.platform_id)
    if commit.on_branch:
        platform.filter(reference=None).update(reference=environment)
    reference = platform.select_related("reference").get().reference
    return reference is None or reference.build == environment.build


def adopt(environment: Environment) -> None:
    """Follow the build of `up` or of a schedule, unless a maintainer has pinned another."""
    unpinned = Platform.objects.filter(id=environment.platform_id, reference_pinned=False)
    unpinned.update(reference=environment)


@transaction.atomic
def pin(platform: Platform, environment: Environment | None, user: User) -> None:
    """With no environment, the reference stays until `up` or a schedule brings another."""
    row = Platform.objects.filter(id=platform.id)
    if environment:
        row.update(reference=environment, reference_pinned=True)
        record(user, actions.PINNED, environment)
    else:
        row.update(reference_pinned=False)
        record(user, actions.UNPINNED, platform)
    if repository := Repository.objects.current():
        repository.touch()


def for_schedule(platform: Platform, modes: Collection[str]) -> Environment:
    """The reference build, or the build that takes its place once no worker has it."""
    environment = best_environment(platform, modes)
    if platform.reference_pinned and not environment.is_reference:
        raise SetupError(wordings.REFERENCE_OFFLINE(version=platform.reference_version))
    return environment

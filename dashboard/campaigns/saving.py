from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction

from dashboard.accounts.models import record
from dashboard.campaigns.lists import ListedName, ListReading, read_list
from dashboard.campaigns.models import Campaign, Member
from dashboard.catalog import registry
from dashboard.catalog.models import Repository, Test


def read_at_tip(repository: Repository, text: str) -> ListReading:
    """A class or a method can be checked only in a file that has been collected."""
    reading = read_list(text, registry.files_at_tip(repository))
    parts = {name for name in reading.names if name.class_name}
    tests = Test.objects.filter(
        file__repository=repository, file__path__in={name.path for name in parts}
    )
    rows = list(tests.values_list("file__path", "class_name", "case"))
    known = {ListedName(*row[:length]) for row in rows for length in (1, 2, 3)}
    missing = {name for name in parts - known if ListedName(name.path) in known}
    reading.names -= missing
    reading.unmatched += sorted(map(str, missing))
    return reading


@transaction.atomic
def save(campaign: Campaign, names: Collection[ListedName], user: User) -> None:
    """Save the campaign, and register its files, since only those are followed to new commits."""
    repository, verb = campaign.repository, "changed" if campaign.pk else "started"
    blobs = registry.files_at_tip(repository)
    covered = set(registry.registered_paths(repository, blobs))
    registry.register(repository, sorted({name.path for name in names} - covered))
    campaign.patterns = sorted(name.path for name in names if name.path not in blobs)
    campaign.save()
    named = sorted(name for name in names if name.path in blobs)
    files = repository.files_named([name.path for name in named])
    campaign.members.all().delete()
    Member.objects.bulk_create(
        Member(campaign=campaign, file=files[path], class_name=class_name, case=case)
        for path, class_name, case in named
    )
    record(user, f"{verb} the campaign", campaign)


@transaction.atomic
def remove(campaign: Campaign, user: User) -> None:
    record(user, "removed the campaign", campaign)
    campaign.delete()
    campaign.repository.touch()

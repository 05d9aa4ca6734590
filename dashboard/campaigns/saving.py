"""Reads a campaign's list against the tracked tip, and saves it."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.campaigns.lists.issues import claim_dates
from dashboard.campaigns.lists.names import ListedName
from dashboard.campaigns.lists.reading import Decisions, Entry, ListReading, read_list
from dashboard.campaigns.models import Campaign, CampaignList, ListRow
from dashboard.campaigns.numbering import file_numbers
from dashboard.catalog import registry
from dashboard.catalog.models import Repository, Test
from dashboard.runs.results import bulk


def saved_list(campaign: Campaign) -> CampaignList | None:
    return CampaignList.objects.filter(campaign=campaign).first() if campaign.pk else None


def with_earlier(decisions: Decisions, saved: CampaignList | None) -> Decisions:
    """What was decided before still holds, and a file that has moved since is still found."""
    if not saved:
        return decisions
    paths = dict(saved.campaign.repository.files.values_list("id", "path"))
    files = {typed: paths[file] for typed, file in saved.file_ids.items() if file in paths}
    return replace(
        decisions,
        columns={**saved.columns, **decisions.columns},
        legend={**saved.legend, **decisions.legend},
        files={**files, **decisions.files},
    )


def read_at_tip(repository: Repository, text: str, decisions: Decisions) -> ListReading:
    reading = read_list(text, registry.files_at_tip(repository), decisions)
    doubt_unknown_tests(repository, reading, decisions)
    return reading


def doubt_unknown_tests(repository: Repository, reading: ListReading, decisions: Decisions) -> None:
    """A class or a method can be checked only in a file that has been collected."""
    paths = {name.path for name in reading.names if name.class_name}
    tests = Test.objects.filter(file__repository=repository, file__path__in=paths)
    rows = tests.values_list("file__path", "class_name", "case")
    known = {ListedName(*row[:length]) for row in rows for length in (1, 2, 3)}
    for entry in reading.entries:
        if (
            entry.name
            and entry.name not in known
            and (whole := ListedName(entry.name.path)) in known
        ):
            entry.was_decided = decisions.files.get(entry.typed) == whole.path
            entry.name, entry.candidates = whole if entry.was_decided else None, [whole.path]


@transaction.atomic
def save(campaign: Campaign, names: Collection[ListedName], user: User) -> None:
    """Its files are registered from now on, since only those are followed to new commits."""
    repository = campaign.repository
    action = actions.CHANGED_CAMPAIGN if campaign.pk else actions.STARTED_CAMPAIGN
    blobs = registry.files_at_tip(repository)
    campaign.patterns = sorted(name.path for name in names if name.path not in blobs)
    campaign.save()
    named = sorted(name for name in names if name.path in blobs)
    files = repository.files_named([name.path for name in named])
    campaign.members.all().delete()
    campaign.add_members([(files[name.path].id, *name[1:]) for name in named], by_pattern=False)
    registry.mark_registered(repository, blobs)
    record(user, action, campaign)


@transaction.atomic
def save_with_list(campaign: Campaign, reading: ListReading, issue: int | None, user: User) -> None:
    saved = saved_list(campaign)
    numbers = file_numbers(campaign, saved.numbers if saved else {}) if campaign.pk else {}
    save(campaign, reading.names, user)
    ids = dict(campaign.repository.files.values_list("path", "id"))
    entries = [(line, entry) for line in reading.lines for entry in line.entries]
    found = [(line, e, ids[e.name.path]) for line, e in entries if e.name and e.name.path in ids]
    typed = {str(file): line.statement.number for line, _entry, file in reversed(found)}
    typed = {file: number for file, number in typed.items() if number}
    taken = set(typed.values())
    kept = {file: number for file, number in numbers.items() if number not in taken}
    facts = {
        "text": reading.text,
        "dialect": reading.dialect,
        "issue": issue,
        "columns": reading.decisions.columns,
        "legend": {entry.mark: entry.meaning for entry in reading.legend},
        "file_ids": {entry.typed: file for _line, entry, file in found if is_settled(entry)},
        "numbers": file_numbers(campaign, kept | typed),
        "read_at": timezone.now(),
    }
    CampaignList.objects.update_or_create(campaign=campaign, defaults=facts)
    replace_rows(campaign, reading, ids)


def is_settled(entry: Entry) -> bool:
    """A class that turns out not to exist must not be taken for its whole file."""
    return entry.was_decided or not (entry.name and entry.name.class_name)


def replace_rows(campaign: Campaign, reading: ListReading, ids: dict[str, int]) -> None:
    """A claim that was in the list before keeps its age."""
    earlier = campaign.rows.values_list("name", "claimants", "claimed_since")
    ages: dict[tuple[str, ...], datetime] = {(name, *who): since for name, who, since in earlier}
    campaign.rows.all().delete()
    if not (reading.dialect or any(line.statement.says_something for line in reading.lines)):
        return
    now, dates, rows = timezone.now(), claim_dates(reading.lines), []
    for line in reading.lines:
        statement = line.statement
        for entry in line.entries:
            name = entry.name or ListedName("")
            before = ages.get((entry.typed, *statement.claimants), now)
            row = {
                "campaign_id": campaign.id,
                "line": line.line.number,
                "number": statement.number,
                "name": entry.typed,
                "file_id": ids.get(name.path),
                "cases": [name[1:]] if name.class_name else statement.cases,
                "mark": statement.mark,
                "status": line.status.value,
                "claimants": statement.claimants,
                "prs": statement.prs,
                "cells": statement.cells,
                "claimed_since": min(before, dates.get(line.line.number, now), now),
            }
            rows.append(row)
    bulk.write(ListRow, rows)


@transaction.atomic
def remove(campaign: Campaign, user: User) -> None:
    record(user, actions.REMOVED_CAMPAIGN, campaign)
    campaign.delete()
    registry.mark_registered(campaign.repository, registry.files_at_tip(campaign.repository))

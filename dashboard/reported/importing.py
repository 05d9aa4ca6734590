"""Stores parsed logs for a commit or a pull request."""

import hashlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.git import GitError
from dashboard.catalog.models import Repository
from dashboard.pulls import fetching
from dashboard.reported.logs import ParsedLog
from dashboard.reported.matching import Matcher
from dashboard.reported.models import CiLog, ReportedOutcome, ReportedResult
from dashboard.runs.results import bulk
from runner.text import printable


@dataclass(frozen=True)
class CiJob:
    """What a log is of, as its importer says."""

    repository: Repository
    sha: str
    pr: int | None
    platform: str
    url: str

    def matcher(self) -> Matcher:
        """With no commit, names are looked up in the PR's known head, or else in the tip."""
        git, pull = self.repository.git, self.repository.pulls.filter(number=self.pr or 0).first()
        if not self.sha and pull:
            with suppress(GitError):
                return Matcher(git, git.resolve(pull.head_sha))
        return Matcher(git, self.sha or git.resolve(self.repository.rev))


class Imported(NamedTuple):
    log: CiLog
    is_new: bool


def resolve(repository: Repository, rev: str, pr: int | None) -> str:
    """A pull request's commit is fetched if the repository lacks it."""
    if pr:
        with suppress(GitError):
            return repository.git.resolve(rev)
        fetching.fetch_head(repository, pr)
    return repository.git.resolve(rev)


def store(job: CiJob, logs: list[ParsedLog], user: User | None) -> list[Imported]:
    """All of the logs, or none."""
    matcher = job.matcher()
    matched = [match(log, matcher) for log in logs]
    with transaction.atomic():
        job.repository.touch()
        return [store_one(job, log, rows, user) for log, rows in zip(logs, matched, strict=True)]


class Matched(NamedTuple):
    results: list[bulk.Row]
    unmatched: list[str]
    unfinished: list[str]


def match(log: ParsedLog, matcher: Matcher) -> Matched:
    matched = Matched([], [], [])
    for entry, tries in log.entries.tries.items():
        if not tries.outcome:
            matched.unfinished.append(str(entry))
        elif subject := matcher.subject(entry):
            facts = {"name": entry.name, "outcome": tries.outcome.value, "tries": tries.count}
            matched.results.append(subject._asdict() | facts)
        else:
            matched.unmatched.append(str(entry))
    ranks = {outcome: rank for rank, outcome in enumerate(ReportedOutcome.values)}
    matched.results.sort(key=lambda row: (ranks[row["outcome"]], row["path"]))
    return matched


def store_one(job: CiJob, parsed: ParsedLog, matched: Matched, user: User | None) -> Imported:
    identity = f"{parsed.digest} {job.sha or job.pr} {job.platform.lower()}"
    log, is_new = job.repository.ci_logs.get_or_create(
        digest=hashlib.sha256(identity.encode()).hexdigest(),
        defaults={
            "sha": job.sha,
            "platform": job.platform,
            "name": printable(parsed.name)[:200],
            "counts": Counter(row["outcome"] for row in matched.results),
            "unmatched": matched.unmatched,
            "unfinished": matched.unfinished,
            "imported_by": user,
        },
    )
    log.pr, log.url = job.pr or log.pr, job.url or log.url  # a second import may add these
    log.save(update_fields=["pr", "url"])
    if is_new:
        files = job.repository.files_named(sorted({row["path"] for row in matched.results}))
        own = {"log_id": log.id}
        rows = [row | own | {"file_id": files[row["path"]].id} for row in matched.results]
        bulk.write(ReportedResult, rows)
    return Imported(log, is_new)


@transaction.atomic
def remove(log: CiLog, user: User) -> None:
    record(user, actions.REMOVED_LOG, log)
    log.repository.touch()
    log.delete()

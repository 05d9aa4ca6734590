"""The queries behind the pages and the API of checks."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Count, F, Min, Q, QuerySet

from dashboard.catalog.models import Repository, Test
from dashboard.grouping import grouped
from dashboard.keeping import kept
from dashboard.progress.effects.verdicts import NO_NEWS, Effect, Verdict
from dashboard.progress.filtering.search import MOST, Search
from dashboard.pulls.diffs import ToleranceEdit
from dashboard.pulls.models import Check, Finding, Hint, Hunk, Options, Pick, Pull
from dashboard.runs.models import Environment

NAME = ("file", "class_name", "case")
ALL = "all"
LISTED = ["repository", "number", "branch", "title", "head_sha", "base_ref", "latest__head__sha"]
LISTED += [f"latest__{name}" for name in ("base_ref", "status", "verdict", "accepted_at")]


def pulls_of(repository: Repository, is_open: bool) -> QuerySet[Pull]:
    pulls = repository.pulls.filter(is_open=is_open).select_related("latest__head")
    pulls = pulls.exclude(number=None, latest=None)  # an earlier release kept refused names
    newest = F("latest__created_at").desc(nulls_last=True)
    return pulls.defer("latest__reading").order_by(newest, "-number")


def options_of(repository: Repository) -> Options:
    """The stored options or the defaults. Unlike `Options.of`, this never writes."""
    return Options.objects.filter(repository=repository).first() or Options()


def kept_commands(pull: Pull) -> list[str]:
    """The authors of the commands in comments that are still waiting."""
    waiting = Hint.objects.filter(number=pull.number or 0, done=False).exclude(login="")
    return list(waiting.order_by("login").values_list("login", flat=True).distinct()[:10])


@dataclass
class FindingGroup:
    """One test's findings with one effect, in several modes."""

    findings: list[Finding]
    hunks: list[Hunk] = field(default_factory=list)
    repeats_hunks: bool = False  # an earlier group has shown them


def add_hunks(check: Check, groups: list[FindingGroup]) -> None:
    wanted = {number for group in groups for number in group.findings[0].hunks}
    hunks = {hunk.number: hunk for hunk in check.hunks.filter(number__in=wanted)}
    shown = set()
    for group in groups:
        numbers = tuple(group.findings[0].hunks)
        group.repeats_hunks = bool(numbers) and numbers in shown
        group.hunks = [] if group.repeats_hunks else [hunks[number] for number in numbers]
        shown.add(numbers)


@kept(8)
def tolerance_edits(check: Check) -> list[ToleranceEdit]:
    return check.tolerance_edits


@kept(8)
def _effects(check: Check) -> list[tuple[Any, ...]]:
    """Each test's name, effect and verdict, the most urgent first."""
    found = check.findings.order_by().values_list(*NAME, "change", "verdict")
    ranked = sorted(found.annotate(Min("rank"), Min("id")), key=lambda row: row[-2:])
    return [(row[:3], row[3], row[4]) for row in ranked]


class EffectsByTest:
    """What a check found in each test, whatever the mode. It is read once, for all of a page."""

    def __init__(self, check: Check) -> None:
        self._check = check
        self._rows = _effects(check)
        success, quiet = Verdict.SUCCESS.value, set(NO_NEWS)
        self._news = [row for row in self._rows if row[1] not in quiet or row[2] != success]

    def groups(self, needing_attention: bool, limit: int) -> tuple[list[FindingGroup], int]:
        """The first groups of the news, with their lines of the diff, and how many remain."""
        success = Verdict.SUCCESS.value
        keys = [row for row in self._news if (row[2] != success) == needing_attention]
        findings = findings_of(self._check, [name for name, *_ in keys[:limit]])
        by_key = grouped(findings, lambda f: ((f.file, f.class_name, f.case), f.change, f.verdict))
        groups = [FindingGroup(by_key[key]) for key in keys[:limit]]
        add_hunks(self._check, groups)
        return groups, len(keys) - len(groups)

    def _with(self, change: str) -> list[tuple[Any, ...]]:
        """For an empty `change`, the rows that are news."""
        return [row for row in self._rows if change in (ALL, row[1])] if change else self._news

    def tests(self, change: str) -> list[tuple[str, ...]]:
        """Their names, the most urgent first."""
        return list(dict.fromkeys(name for name, *_ in self._with(change)))

    def counts(self) -> list[tuple[Effect, int]]:
        """How many tests have each effect in some mode."""
        counts = Counter(change for _, change in {row[:2] for row in self._rows})
        return [(change, counts[change]) for change in Effect if change in counts]

    def unchanged(self) -> dict[str, int]:
        """The tests with no news in any mode: `all`, and those that are `failing` as before."""
        quiet = {row[0] for row in self._rows} - {row[0] for row in self._news}
        failing = {row[0] for row in self._with(Effect.STILL_FAILING)}
        return {"all": len(quiet), "failing": len(quiet & failing)}


def findings_of(check: Check, names: list[tuple[str, ...]]) -> QuerySet[Finding]:
    """Those of the named tests, and maybe of a few more."""
    parts = {f"{part}__in": {name[at] for name in names} for at, part in enumerate(NAME)}
    return check.findings.filter(**parts)


def rows(check: Check, names: list[tuple[str, ...]]) -> list[list[Finding]]:
    findings = findings_of(check, names)
    by_name = grouped(
        findings.defer("error").order_by("id"), lambda f: (f.file, f.class_name, f.case)
    )
    return [by_name[name[0], name[1], name[2]] for name in names]


@dataclass(frozen=True)
class Baseline:
    environment: Environment | None
    oldest: datetime | None
    reused: int  # files whose results were there already


def baseline(check: Check) -> Baseline:
    picks = check.picks.exclude(base_job=None)
    first = picks.select_related("base_job__run__environment__platform").first()
    earlier = Q(base_job__run__created_at__lt=check.created_at)
    figures = picks.aggregate(
        oldest=Min("base_job__finished_at"),
        reused=Count("id", filter=earlier),
    )
    return Baseline(first.base_job.run.environment if first and first.base_job else None, **figures)


def open_pulls_touching(test: Test) -> list[tuple[Pull, list[Finding]]]:
    """The open pull requests that pick the test's file, each with what it did to the test."""
    path = test.file.path
    latest = test.file.repository.pulls.filter(is_open=True).values("latest")
    picks = Pick.objects.filter(Q(path=path) | Q(base_path=path), of_check__in=latest).order_by()
    if not (places := set(picks.values_list("of_check", "path"))):
        return []
    touching = pulls_of(test.file.repository, is_open=True).only(*LISTED)
    pulls = list(touching.filter(latest__in={check for check, _ in places})[:20])
    checks = [pull.latest_id or 0 for pull in pulls]
    places |= {(check, path) for check in checks}
    findings = Finding.objects.filter(
        of_check__in=checks,
        file__in={file for _, file in places},
        class_name=test.class_name,
        case=test.case,
    ).exclude(change=Effect.UNCHANGED)
    findings = findings.only("of_check", "file", "mode", "change", "verdict", "head_state")
    own = (each for each in findings if (each.of_check_id, each.file) in places)
    changed = grouped(own, lambda each: each.of_check_id)
    return [(pull, changed.get(pull.latest_id or 0, [])) for pull in pulls]


def pulls_found(search: Search) -> list[Pull]:
    """The pull request with the number searched for, or the open ones whose titles match."""
    pulls = search.chosen.repository.pulls.select_related("latest__head").defer("latest__reading")
    if search.pr:
        return list(pulls.filter(number=search.pr))
    in_title = [Q(title__icontains=word) for word in search.words]
    return list(pulls.filter(*in_title, is_open=True).order_by("-id")[:MOST]) if in_title else []

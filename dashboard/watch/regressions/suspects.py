"""Ranks the commits in a regression's range by what they touch of its tests."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TypedDict

from django.db.models import Exists, OuterRef

from dashboard.catalog.git import Git, GitError
from dashboard.history.subjects import CommitSubject
from dashboard.pulls.diffs import Diff, is_source
from dashboard.pulls.picking import operators_in
from dashboard.runs.models import Collection, Job, OperatorSet, OperatorUse
from dashboard.watch import mainline, wordings
from dashboard.watch.mainline import Landed
from dashboard.watch.models import Regression

MAX_COMMITS = 500  # the newest of a longer range are read
MAX_KEPT = 100
MAX_REASONS = 3
MAX_SOURCES = 50  # of one commit's files, searched for operators
# What touching each is worth, for a commit that touches it for all of the regression's files.
OWN_FILE, IMPORT, OPERATOR, LAUNCH, ANY_SOURCE = 8, 4, 4, 1, 0.1


class SuspectCommit(TypedDict):
    sha: str
    pr: int | None
    title: str
    score: float
    reasons: list[str]


@dataclass
class Footprint:
    """What one of the regression's files is known to rest on."""

    paths: set[str]  # its own, now and when it broke
    depends_on: set[str]
    operators: set[str]

    def touched(self, commit: Landed, operators: dict[str, str]) -> Iterator[tuple[float, str]]:
        for path in commit.paths:
            if path in self.paths:
                yield OWN_FILE, wordings.EDITS_FILE(path=path)
            elif path in self.depends_on and path.endswith(".py"):
                yield IMPORT, wordings.EDITS_IMPORT(path=path)
            elif path in self.depends_on:
                yield LAUNCH, wordings.EDITS_LAUNCH(path=path)
        for name in sorted(self.operators & operators.keys()):
            yield OPERATOR, wordings.EDITS_OPERATOR(name=name, path=operators[name])


def rank(regression: Regression) -> None:
    git, files = regression.repository.git, footprints(regression)
    shas: list[str] = []
    built: list[str] = []
    with suppress(GitError):  # an end has been pruned
        shas = mainline.hashes_after(git, regression.good_commit.sha, regression.bad_commit.sha)
        # A change to Paddle's source can only be at fault if it is in the new build.
        if regression.build_changed:
            between = between_builds(regression)
            built = shas if between is None else between
    tested, rebuilt = set(shas), set(built)
    everything = list(dict.fromkeys([*built, *shas]))
    found = [
        suspect(git, commit, files, tested, rebuilt)
        for commit in mainline.landed(git, everything[-MAX_COMMITS:])
    ]
    found.sort(key=lambda each: -each["score"])
    row = Regression.objects.filter(id=regression.id)
    row.update(suspects=found[:MAX_KEPT], commit_count=len(everything))
    regression.repository.touch()


def between_builds(regression: Regression) -> list[str] | None:
    """The commits that the bad build has and the good one lacks. None if git cannot tell."""
    ends = [
        each.paddle_commit for each in (regression.good_environment, regression.bad_environment)
    ]
    if all(re.fullmatch(r"[0-9a-f]{40}", end) for end in ends):
        with suppress(GitError):
            git = regression.repository.git
            good, bad = map(git.resolve, ends)
            return mainline.hashes_after(git, good, bad)
    return None


def suspect(
    git: Git, commit: Landed, files: list[Footprint], tested: set[str], rebuilt: set[str]
) -> SuspectCommit:
    """`tested` has the commits whose tests changed between the ends, `rebuilt` whose source did."""
    is_built = commit.sha in rebuilt and commit.changes_source
    wants_operators = is_built and any(file.operators for file in files)
    operators = operators_edited(git, commit) if wants_operators else {}
    seen = commit if commit.sha in tested else commit._replace(paths=[])
    touches = [list(file.touched(seen, operators)) for file in files]
    score = sum(sum({weight for weight, _ in own}) for own in touches) / max(len(files), 1)
    heaviest = sorted((touch for own in touches for touch in own), key=lambda touch: -touch[0])
    reasons = list(dict.fromkeys(reason for _, reason in heaviest))[:MAX_REASONS]
    if is_built:
        score, reasons = score + ANY_SOURCE, reasons or [wordings.EDITS_SOURCE()]
    subject = CommitSubject.parse(commit.subject)
    return SuspectCommit(
        sha=commit.sha, pr=subject.pr, title=subject.title, score=score, reasons=reasons
    )


def operators_edited(git: Git, commit: Landed) -> dict[str, str]:
    """By operator, a file in which the commit edits it."""
    sources = list(filter(is_source, commit.paths))[:MAX_SOURCES]
    with Diff.between(git, f"{commit.sha}^", commit.sha) as diff:
        return {name: path for path in sources for name in operators_in(diff, path)}


def footprints(regression: Regression) -> list[Footprint]:
    found = {}
    for job in Job.objects.filter(id__in=regression.cells.values("job")).select_related("file"):
        found[job.file_id] = Footprint({job.path, job.file.path}, set(), set())
    # The good end's imports count too, since a file that fails to import reports none.
    ends = [
        regression.bad_commit_id,
        *regression.cells.values_list("good_commit", flat=True).distinct(),
    ]
    collections = Collection.objects.filter(job__file__in=found, job__run__commit__in=ends)
    for file, depends_on in collections.values_list("job__file", "depends_on"):
        found[file].depends_on.update(depends_on)
    for file, name in regression.cells.values_list("test__file", "test__operator").distinct():
        if name:
            found[file].operators |= {name, re.sub(r"(_v2|2)$", "", name)}
    uses = OperatorUse.objects.filter(
        Exists(regression.cells.filter(test=OuterRef("test"), mode=OuterRef("mode"))),
        test__in=regression.cells.values("test"),
    )
    for file, text in uses.values_list("test__file", "operators__text").distinct():
        found[file].operators |= {name.removesuffix("_grad") for name in OperatorSet.parse(text)}
    return list(found.values())

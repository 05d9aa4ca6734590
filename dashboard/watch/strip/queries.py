from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from dashboard.catalog.models import Repository, Test
from dashboard.grouping import grouped
from dashboard.runs.models import Collection, Platform, Run
from dashboard.runs.modes import all_modes
from dashboard.runs.states import State
from dashboard.watch.models import Bisection, CommitTally
from dashboard.watch.strip.commits import RecentCommit, recent
from dashboard.watch.strip.tallying import runs_in_strip, states_among


@dataclass(frozen=True)
class CommitRow:
    commit: RecentCommit
    states: dict[str, dict[str, int]]  # for every mode, the tests by state; none if it did not run
    import_errors: int
    runs: list[Run]
    blamed_by: Bisection | None


def of_site(repository: Repository, platform: Platform | None) -> list[CommitRow]:
    commits, modes = recent(repository), all_modes()
    runs = runs_in_strip(repository).filter(environment__platform=platform)
    by_sha = grouped(runs.select_related("commit"), lambda run: run.commit.sha)
    tallies = CommitTally.objects.filter(commit__in=runs.values("commit"), platform=platform)
    tally_at = {tally.commit.sha: tally for tally in tallies.select_related("commit")}
    blaming = repository.bisections.filter(
        culprit__in=[commit.sha for commit in commits], environment__platform=platform
    )
    blame = {bisection.culprit: bisection for bisection in blaming.defer("commits")}

    def row(commit: RecentCommit) -> CommitRow:
        tally = tally_at.get(commit.sha) or CommitTally(states={}, import_errors=0)
        counts = {mode: tally.states.get(mode, {}) for mode in modes}
        states = {m: {s.value: own[s] for s in State if s in own} for m, own in counts.items()}
        runs = by_sha.get(commit.sha, [])
        return CommitRow(commit, states, tally.import_errors, runs, blame.get(commit.sha))

    return list(map(row, commits))


class Square(NamedTuple):
    commit: RecentCommit
    state: State | None = None  # None where it was not measured at that commit
    result: int | None = None
    fails_to_import: bool = False


def of_test(test: Test, platform: Platform | None, modes: Iterable[str]) -> dict[str, list[Square]]:
    """By mode, oldest first. A mode that could not run at any of the commits is left out."""
    repository = test.file.repository
    commits = recent(repository)[::-1]
    known = repository.commits.filter(sha__in=[each.sha for each in commits], on_branch=True)
    shas = dict(known.values_list("id", "sha"))
    results = test.results.filter(commit__in=shas, environment__platform=platform)
    measured = {(shas[at], mode): (state, pk) for at, mode, state, pk in states_among(results)}
    unimportable = Collection.objects.filter(
        job__file=test.file_id,
        job__run__commit__in=shas,
        job__run__environment__platform=platform,
        status=Collection.Status.IMPORT_ERROR,
    )
    failing = set(unimportable.values_list("job__run__commit__sha", flat=True))
    absent = (State.UNAVAILABLE, State.NOT_APPLICABLE)
    shown = {mode for (_, mode), (state, _) in measured.items() if state not in absent}

    def square(commit: RecentCommit, mode: str) -> Square:
        state, result = measured.get((commit.sha, mode), (None, None))
        return Square(commit, state, result, not state and commit.sha in failing)

    return {mode: [square(each, mode) for each in commits] for mode in modes if mode in shown}

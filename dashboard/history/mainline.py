"""The mainline: the one chain of commits that is read, from a starting commit to the tip."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import UTC, datetime

from dashboard.catalog.git import Git, GitError
from dashboard.history.subjects import MERGED, SQUASHED
from runner import SetupError

MIGRATION_BEGAN = "2023-03-01"
YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?([T ].+)?", re.I)
LIKE_A_DATE = re.compile(r"\d{1,4}([-/.]\d{1,4}){1,2}")
LATEST = 253402300799  # the end of 9999, beyond which a datetime cannot go


@dataclass(slots=True)
class LoggedCommit:
    sha: str
    parents: list[str]
    timestamp: int
    author: str
    subject: str
    # The PRs that a merge brings in from its other parent, which are not read one by one.
    side_prs: list["LoggedCommit"] = field(default_factory=list)

    @property
    def committed_at(self) -> datetime:
        return datetime.fromtimestamp(min(max(self.timestamp, 0), LATEST), UTC)

    @property
    def is_pr(self) -> bool:
        return bool(SQUASHED.search(self.subject) or MERGED.match(self.subject))


@dataclass
class Mainline:
    start: str  # what the first commit is measured against; empty if that is the root
    commits: list[LoggedCommit]
    is_shallow: bool = False  # the copy is shallow, and ends at `start`


def mainline_since(git: Git, tip: str, since: str) -> Mainline:
    """The mainline up to `tip`. `since` is a date or a revision, as the user typed it."""
    if moment := _date(since):
        return _mainline(git, tip, f"--max-age={max(int(moment.timestamp()), 1)}")
    start = _revision(git, since)
    if not git.contains(tip, start):
        raise SetupError(f"--since {since} is not an ancestor of {tip[:10]}.")
    return mainline_after(git, tip, start)


def mainline_after(git: Git, tip: str, start: str) -> Mainline:
    return _mainline(git, tip, *([f"^{start}"] if start else []), start=start)


def is_date(since: str) -> bool:
    return _date(since) is not None


def describe(git: Git, sha: str) -> LoggedCommit:
    return _log(git, "-1", sha)[sha]


def _date(typed: str) -> datetime | None:
    match = YEAR_FIRST.fullmatch(unicodedata.normalize("NFKC", typed))
    if not match:
        return None
    year, month, day, time = match.groups("")
    try:
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{time.upper()}")
    except ValueError as error:
        raise SetupError(f"--since {typed} is not a date: {error}.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _revision(git: Git, typed: str) -> str:
    try:
        return git.resolve(typed)
    except GitError:
        if re.fullmatch(r"20\d{6}", typed):
            typed = f"{typed[:4]}-{typed[4:6]}-{typed[6:]}"
            raise SetupError(f"There is no such commit. For a date, write {typed}.") from None
        problem = "is ambiguous" if LIKE_A_DATE.fullmatch(typed) else "is no commit and no date"
        raise SetupError(f"--since '{typed}' {problem}. Write a date as YYYY-MM-DD.") from None


def _log(git: Git, *args: str) -> dict[str, LoggedCommit]:
    """The commits that `git log` lists, by hash, with parents before their children."""
    options = ["--topo-order", "--reverse"] if "-1" not in args else []
    options += ["--no-show-signature", "--encoding=UTF-8", "--format=%H%x00%P%x00%ct%x00%aN%x00%s"]
    rows = (row.split("\0", 4) for row in git.call("log", *options, *args, "--").split("\n") if row)
    return {
        sha: LoggedCommit(sha, up.split(), int(at or 0), by, subject)
        for sha, up, at, by, subject in rows
    }


def _mainline(git: Git, tip: str, *limits: str, start: str = "") -> Mainline:
    graph = _log(git, *limits, tip)
    chosen = _best_parents(graph, start)
    commits, sha = [], tip
    while sha in graph:
        commits.append(graph[sha])
        sha = chosen[sha]
    commits.reverse()
    _assign_side_prs(graph, commits)
    if not sha and git.is_cut_at(commits[0].sha):
        return Mainline(commits[0].sha, commits[1:], is_shallow=True)
    return Mainline(sha, commits)


def _best_parents(graph: dict[str, LoggedCommit], start: str) -> dict[str, str]:
    """For each commit, the parent with the most PRs behind it.

    Not always the first parent: a fork merges upstream as its second.
    """
    scores: dict[str, float] = {start: 0}
    outside = float("-inf") if start else 0
    chosen = {}
    for sha, commit in graph.items():
        chosen[sha] = max(commit.parents, key=lambda p: scores.get(p, outside), default="")
        scores[sha] = scores.get(chosen[sha], outside) + commit.is_pr
    return chosen


def _assign_side_prs(graph: dict[str, LoggedCommit], commits: list[LoggedCommit]) -> None:
    off_mainline = graph.keys() - {commit.sha for commit in commits}
    for commit in commits:
        pending = list(commit.parents)
        while pending:
            if (sha := pending.pop()) in off_mainline:
                off_mainline.remove(sha)
                pending += graph[sha].parents
                commit.side_prs += [graph[sha]] if graph[sha].is_pr else []

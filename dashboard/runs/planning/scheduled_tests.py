"""Keeps a schedule's names of tests true as files move and go."""

import posixpath
from collections.abc import Collection

from dashboard.catalog.git import GitError
from dashboard.catalog.models import Commit, Repository
from dashboard.catalog.moves import moves
from dashboard.catalog.names import TestName, matching, selector_name
from dashboard.runs.models import Schedule


def renamed(repository: Repository, tip: Commit) -> list[Schedule]:
    """The schedules whose files have moved since the last tip, with new names and unsaved."""
    schedules = list(repository.schedules.exclude(tests=[]))
    if not (schedules and repository.tip):
        return []
    names = {line: TestName.parse(line) for schedule in schedules for line in schedule.tests}
    now = repository.git.python_files(tip.sha)
    new = {
        line: successors(name, repository.tip, tip)
        for line, name in names.items()
        if not matching(name.path, now)
    }
    changed = [schedule for schedule in schedules if any(map(new.get, schedule.tests))]
    for schedule in changed:
        lines = (each for line in schedule.tests for each in new.get(line) or [line])
        schedule.tests = list(dict.fromkeys(lines))
    return changed


def at_commit(lines: list[str], tip: Commit, commit: Commit) -> tuple[list[TestName], list[str]]:
    """The names as they are at `commit`, which may be before the tip; and those it has none of."""
    paths = tip.repository.git.python_files(commit.sha)
    names, missing = [], []
    for line in lines:
        if matching((name := TestName.parse(line)).path, paths):
            names.append(name)
        elif earlier := successors(name, tip, commit) if commit != tip else []:
            names += map(TestName.parse, earlier)
        else:
            missing.append(line)
    return names, missing


def successors(name: TestName, old: Commit, new: Commit) -> list[str]:
    """What to type at `new` for the tests that `name` had at `old`."""
    git = new.repository.git
    try:
        files = matching(name.path, git.python_files(old.sha))
    except GitError:  # that commit has been pruned
        return []
    moved = moves(git, old.sha, new.sha, files)
    if name.selector:
        return [f"{path}::{selector_name(name.selector)}" for path in moved.values()]
    if name.path not in files and (folder := folder_of(moved.values(), new)):
        return [folder]
    return sorted(moved.values())


def folder_of(files: Collection[str], commit: Commit) -> str:
    """The folder that holds exactly these test files, if one does."""
    folder = posixpath.commonpath(list(map(posixpath.dirname, files))) if files else ""
    paths = commit.repository.git.python_files(commit.sha)
    return folder if folder and matching(folder, paths) == sorted(files) else ""

"""Which build a bisection runs each commit with."""

from typing import NamedTuple

from dashboard.catalog.git import Git
from dashboard.pulls.diffs import is_source
from dashboard.runs.models import Environment
from dashboard.runs.planning import overlays
from dashboard.runs.planning.builds import wheel_at
from dashboard.watch import mainline, wordings
from dashboard.watch.models import Bisection
from runner import SetupError

LOOK_BACK = 30  # commits


class FoundWheel(NamedTuple):
    source: str
    commit: str


def build_at(bisection: Bisection, sha: str) -> tuple[Environment, str]:
    """The environment for a commit, and its wheel's address. Raises SetupError if it has none."""
    if not bisection.wheel_template:
        overlaid = bisection.lays_python_over
        return overlaid_at(bisection, sha) if overlaid else bisection.environment, ""
    if not (wheel := wheel_of(bisection.repository.git, bisection.wheel_template, sha)):
        raise SetupError(wordings.NO_WHEEL())
    return bisection.environment.with_wheel(wheel.commit), wheel.source


def wheel_of(git: Git, template: str, sha: str) -> FoundWheel | None:
    """The commit's own wheel, or that of an earlier commit with the same source of Paddle."""
    recent = git.call("rev-list", "--first-parent", f"-{LOOK_BACK}", sha, "--").split()
    for commit in mainline.landed(git, recent):
        if source := wheel_at(template, commit.sha):
            return FoundWheel(source, commit.sha)
        if commit.changes_source:
            break
    return None


def overlaid_at(bisection: Bisection, sha: str) -> Environment:
    """The installed build with the changes to Paddle's Python since the good end laid over it."""
    git, good = bisection.repository.git, bisection.commits[0]
    source = sorted(filter(is_source, filter(None, git.changed_paths(good, sha))))
    installed = bisection.environment
    return overlays.overlaid(installed, git, good, sha, source) if source else installed

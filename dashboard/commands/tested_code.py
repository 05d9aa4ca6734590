"""What `run`, `debug` and `explain` test: a commit or a checkout, and the Paddle under it."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import runner
from dashboard.catalog.models import Commit, Repository
from dashboard.catalog.names import TestName
from dashboard.catalog.paddle_source import fork_point
from dashboard.catalog.sources import open_repository
from dashboard.catalog.working_tree import Snapshot, snapshot
from dashboard.commands.options import add_repo_option, add_seed_option, add_timeout_option
from dashboard.commands.wheel_options import verify_wheel, wheel_source
from dashboard.pulls.diffs import is_source
from dashboard.runs import wordings
from dashboard.runs.jobs.local import unpacked_commit
from dashboard.runs.models import Environment, Run
from dashboard.runs.planning import overlays
from dashboard.runs.planning.starting import is_trusted, start_run
from runner import Placement, paths
from runner.messages import sentences
from runner.worker.options import add_executor_options
from runner.worker.overlays import NeedsBuild, OverlayCache
from runner.worker.protocol import Wheel
from runner.worker.slots import Slot
from runner.worker.wheels import WheelCache


def add_tested_code_options(parser: ArgumentParser) -> None:
    option = parser.add_argument
    add_repo_option(parser)
    option("--rev", help="the commit to test (default: a checkout as it is, or else HEAD)")
    option("--base", metavar="REV", help="where the change to Paddle's Python starts")
    option("--wheel", default="", metavar="W", help="a path or URL: the commit's own build")
    option("--wheel-commit", metavar="SHA", help="what CI built the wheel from, if not --rev")


def add_test_run_options(parser: ArgumentParser) -> None:
    """What `run` and `explain` both take."""
    option = parser.add_argument
    option("tests", nargs="+", metavar="TEST", help="DIRECTORY, GLOB or FILE[::Class[::method]]")
    add_tested_code_options(parser)
    add_executor_options(parser)
    add_timeout_option(parser)
    add_seed_option(parser)


@dataclass
class TestedCode:
    commit: Commit
    environment: Environment
    probed: runner.Environment
    wheel: str
    notes: list[str]  # for the reader, where this is not simply a commit on a build
    scratch: str = ""
    is_untrusted: bool = False

    def start(self, specs: list[runner.JobSpec], title: str, slots: int) -> Run:
        return start_run(
            self.commit,
            self.environment,
            specs,
            title=title,
            origin=Run.Origin.COMMAND,
            wheel=self.wheel,
            slots=slots,
            scratch=self.scratch,
            untrusted=self.is_untrusted,
            notes=self.notes,
        )


@dataclass
class ChosenTree:
    """The first half of the choice, which needs no Paddle and so refuses a mistake at once."""

    repository: Repository
    snapshot: Snapshot
    base: str
    wheel: str
    wheel_commit: str
    is_checkout: bool  # no --rev was given

    @classmethod
    def of(cls, options: dict[str, Any], names: list[TestName]) -> "ChosenTree":
        rev, wheel = options["rev"], wheel_source(options["wheel"])
        repository = open_repository(options["repo"], rev or "HEAD")
        base = repository.git.resolve(options["base"]) if options["base"] else ""
        if rev:
            tree = Snapshot(repository.git.resolve(rev))
        else:
            tree = snapshot(repository, [name.path for name in names])
        return cls(repository, tree, base, wheel, options["wheel_commit"] or "", not rev)

    def is_own(self, commit: Commit) -> bool:
        """A commit that only a pull request reaches may be anyone's."""
        return self.is_checkout or is_trusted(commit)

    @property
    def files(self) -> dict[str, str]:
        return self.repository.git.python_files(self.snapshot.sha)

    def commit(self, first_file: str) -> Commit:
        return unpacked_commit(self.repository, self.snapshot.sha, first_file)

    def on(self, commit: Commit, probed: runner.Environment, slot: Slot) -> TestedCode:
        code = TestedCode(commit, Environment.objects.record(probed), probed, self.wheel, [])
        edited, git = self.snapshot.edited, self.repository.git
        if edited:
            code.notes.append(wordings.UNCOMMITTED(files=wordings.some_of(edited)))
            code.scratch = Run.Scratch.EDITS
        base = self.base
        if self.wheel:
            committed = git.resolve(f"{commit.sha}^") if edited else commit.sha
            built_from = self.wheel_commit or committed
            code.probed = verify_wheel(self.wheel, built_from, slot)
            code.environment, base = code.environment.with_wheel(built_from), base or committed
        base = base or fork_point(self.repository, commit.sha, probed.build.commit)
        if source := sorted(filter(is_source, filter(None, git.changed_paths(base, commit.sha)))):
            lay_over(code, base, source, slot)
        return code


def lay_over(code: TestedCode, base: str, source: list[str], slot: Slot) -> None:
    repository = code.commit.repository
    try:
        changed = overlays.overlaid(code.environment, repository.git, base, code.commit.sha, source)
        verify_overlay(changed, code.wheel, repository, slot)
    except NeedsBuild as error:
        code.notes.append(sentences(wordings.SOURCE_NOT_TESTED(base=base[:10]), str(error)))
    else:
        code.environment, code.scratch = changed, code.scratch or Run.Scratch.OVERLAY


def verify_overlay(
    environment: Environment, wheel: str, repository: Repository, slot: Slot
) -> None:
    """Raises NeedsBuild if the change does not apply."""
    with build_of(environment, wheel, repository, slot):
        pass


@contextmanager
def build_of(
    environment: Environment, wheel: str, repository: Repository, slot: Slot
) -> Iterator[tuple[runner.Environment, Placement]]:
    """The installed Paddle, with the environment's wheel and change laid over it."""
    (interpreter,) = slot.interpreters.values()
    placement: Placement = slot
    with ExitStack() as using:
        if wheel:
            build = Wheel(source=wheel, commit=environment.paddle_commit)
            wheels = WheelCache(paths.wheels())
            interpreter, placement = using.enter_context(wheels.over(interpreter, build, slot))
        probed = interpreter.environment
        if change := overlays.changed_files(environment, repository.git):
            cache = OverlayCache(paths.overlays())
            probed, placement = using.enter_context(cache.over(probed, change, placement))
        yield probed, placement

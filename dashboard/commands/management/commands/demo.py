from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.conf import settings

from dashboard import example
from dashboard.catalog.models import Repository
from dashboard.catalog.names import TestName
from dashboard.catalog.registry import register
from dashboard.catalog.sources import open_repository
from dashboard.commands.base import PirboardCommand
from dashboard.commands.launcher import Launcher, add_launch_options, sole_site
from dashboard.runs.branch import tracking
from dashboard.runs.models import Environment, Run
from dashboard.runs.planning.starting import specs_for_names, start_run
from runner import MODES


class Command(PirboardCommand):
    help = "Build a small example repository, really run its tests, and show the site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_launch_options(parser)

    def handle(self, **options: Any) -> None:
        with sole_site(options["port"]) as listener:
            folder = settings.HOME / "example"
            commits = example.build(folder)
            repository = open_repository(str(folder), "HEAD")
            repository.is_example = True
            repository.save(update_fields=["is_example"])
            tracking.serve(repository, "HEAD")
            register(repository, ["test"])
            launcher = Launcher(listener, options["python"], options["jobs"], True, self.say)
            launcher.serve(ready=partial(run_each, repository, commits))


def run_each(repository: Repository, commits: list[str], environment: Environment) -> None:
    """The tip goes first, so that the overview fills soon."""
    for sha in reversed(commits):
        commit = repository.commit_at(sha)
        if not commit.runs.filter(environment=environment).exists():
            paths = repository.git.python_files(sha)
            specs = specs_for_names([TestName("test")], paths, list(MODES.values()))
            start_run(commit, environment, specs, title="test", origin=Run.Origin.SCHEDULER)

import sys
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

import runner
from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog import registry
from dashboard.catalog.names import TestName
from dashboard.commands.host_command import CheckedHost, HostCommand
from dashboard.commands.options import (
    add_json_option,
    add_modes_option,
)
from dashboard.commands.output import junit, run_json, terminal
from dashboard.commands.output.files import check_writable, write_json, write_text
from dashboard.commands.tested_code import ChosenTree, add_test_run_options
from dashboard.progress.activity.run_summary import RunSummary
from dashboard.runs.jobs.local import check_names, run_here
from dashboard.runs.models import Run
from dashboard.runs.modes import modes_named
from dashboard.runs.planning.starting import specs_for_names, title_for, with_seeds
from dashboard.storage_errors import StorageError
from runner import SetupError
from runner.worker.options import whole_number
from runner.worker.slots import Slot

MAX_RETRIES = 10
MAX_REPEATS = 1000


class Command(HostCommand):
    help = "Run tests here, show their states, and store the results."

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        add_test_run_options(parser)
        add_modes_option(parser)
        option("--enabled-only", action="store_true", help="force no mode")
        option("--no-fork", action="store_true", help="never fork a process that has loaded Paddle")
        option(
            "--retries",
            type=whole_number(0, MAX_RETRIES),
            metavar="N",
            help="for a new failure (default: 1, or 0 with --repeat)",
        )
        option(
            "--repeat",
            type=whole_number(1, MAX_REPEATS),
            default=1,
            metavar="N",
            help="run with N seeds",
        )
        add_json_option(parser, "the results")
        option("--junit", type=Path, metavar="FILE", help="write them there as JUnit XML")

    def execute(self, *args: Any, **options: Any) -> None:
        self.started: tuple[Run, runner.Environment] | None = None
        try:
            super().execute(*args, **options)
        except StorageError as error:
            if options["json"]:
                with suppress(SetupError):  # it may be on the same disk, and that was said first
                    write_json(options["json"], run_json.after_failure(self.started, str(error)))
            raise

    def handle(self, json: Path | None, **options: Any) -> None:
        for file in filter(None, [json, options["junit"]]):
            check_writable(file)
        run, probed, slots = prepare(options, self.checked_host)
        self.started = run, probed
        registered = register_first(run, options["tests"])
        with suppress(KeyboardInterrupt), terminal.progress_bar(run) as tick:
            run_here(run, slots, tick)
        outcome = RunSummary.of(run)
        if json:
            write_json(json, run_json.document(outcome, probed))
        if options["junit"]:
            write_text(options["junit"], junit.document(outcome))
        terminal.show(outcome)
        terminal.show_registration(run, registered)
        sys.exit(exit_status(outcome))


def prepare(
    options: dict[str, Any], checked_host: CheckedHost
) -> tuple[Run, runner.Environment, list[Slot]]:
    """Check all that was typed before any test runs, the quickest checks first."""
    modes = modes_named(options["mode"])
    names = [TestName.parse(typed) for typed in options["tests"]]
    tree = ChosenTree.of(options, names)
    specs = specs_for_names(
        names,
        tree.files,
        modes,
        enabled_only=options["enabled_only"],
        timeout=options["timeout"],
        fork=not options["no_fork"],
        retries=int(options["repeat"] == 1) if options["retries"] is None else options["retries"],
    )
    specs = with_seeds(specs, options["seed"], options["repeat"])
    commit = tree.commit(specs[0].file)
    probed, slots = checked_host(modes)
    check_names(names, commit, probed)
    code = tree.on(commit, probed, slots[0])
    return code.start(specs, title_for(options["tests"]), len(slots)), code.probed, slots


def register_first(run: Run, typed: list[str]) -> list[str]:
    """Where nothing is registered yet, register what is run, so that the site shows it."""
    commit, repository = run.commit, run.commit.repository
    is_empty = not (repository.registrations.exists() or repository.campaigns.exists())
    if not is_empty or run.scratch or (repository.tip and not commit.on_branch):
        return []
    paths = list(dict.fromkeys(TestName.parse(name).path for name in typed))
    registry.add(repository, paths, registry.files_at_tip(repository))
    record(None, actions.REGISTERED, title_for(paths))
    return paths


def exit_status(outcome: RunSummary) -> int:
    if outcome.run.cancelled_at:
        return 130
    if lost := [file for file in outcome.files if file.status == "lost"]:
        raise SetupError(f"{lost[0].file} could not be run: {lost[0].cause}")
    return int(outcome.is_broken)

import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import runner
from dashboard.catalog.names import TestName
from dashboard.commands.host_command import CheckedHost, HostCommand
from dashboard.commands.output import junit, run_json, terminal
from dashboard.commands.output.files import check_writable, write_json, write_text
from dashboard.commands.tested_code import ChosenTree, add_tested_code_options
from dashboard.progress.activity.run_summary import RunSummary
from dashboard.runs.jobs.local import check_names, run_here
from dashboard.runs.models import Run
from dashboard.runs.modes import modes_named
from dashboard.runs.planning.starting import specs_for_names, title_for, with_seeds
from dashboard.storage_errors import StorageError
from runner import MAX_SEED, SetupError
from runner.worker.options import add_executor_options, seconds
from runner.worker.slots import Slot

MAX_RETRIES = 10
MAX_REPEATS = 1000


class Command(HostCommand):
    help = "Run tests here, show their states, and store the results."

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        option(
            "tests", nargs="+", metavar="TEST", help="DIRECTORY, GLOB or FILE[::Class[::method]]"
        )
        add_tested_code_options(parser)
        add_executor_options(parser)
        option("--mode", action="append", default=[], help="repeatable (default: all modes)")
        option("--enabled-only", action="store_true", help="force no mode")
        option("--timeout", type=seconds, metavar="S", help="seconds for each case")
        option("--no-fork", action="store_true", help="never fork a process that has loaded Paddle")
        option(
            "--retries",
            type=within(0, MAX_RETRIES),
            metavar="N",
            help="for a new failure (default: 1, or 0 with --repeat)",
        )
        option(
            "--repeat", type=within(1, MAX_REPEATS), default=1, metavar="N", help="run with N seeds"
        )
        option("--seed", type=within(0, MAX_SEED), default=0, help="the first seed (default: 0)")
        option("--json", type=Path, metavar="FILE", help="write the results there")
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
        with suppress(KeyboardInterrupt), terminal.progress_bar(run) as tick:
            run_here(run, slots, tick)
        outcome = RunSummary.of(run)
        if json:
            write_json(json, run_json.document(outcome, probed))
        if options["junit"]:
            write_text(options["junit"], junit.document(outcome))
        terminal.show(outcome)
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


def exit_status(outcome: RunSummary) -> int:
    if outcome.run.cancelled_at:
        return 130
    if lost := [file for file in outcome.files if file.status == "lost"]:
        raise SetupError(f"{lost[0].file} could not be run: {lost[0].cause}")
    return int(outcome.is_broken)


def within(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise ArgumentTypeError(f"must be from {least} to {most}")
        return int(text)

    return number

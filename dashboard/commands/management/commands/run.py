import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import runner
from dashboard.catalog.names import TestName
from dashboard.catalog.sources import open_repository
from dashboard.commands.base import add_repository_options
from dashboard.commands.host_command import CheckedHost, HostCommand
from dashboard.commands.output import junit, run_json, terminal
from dashboard.commands.output.files import check_writable, write_json, write_text
from dashboard.commands.wheel_options import verify_wheel, wheel_source
from dashboard.progress.activity.run_summary import RunSummary
from dashboard.runs.jobs.local import check_names, run_here, unpacked_commit
from dashboard.runs.models import Environment, Run
from dashboard.runs.modes import modes_named
from dashboard.runs.planning.starting import specs_for_names, start_run, title_for, with_seeds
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
        add_repository_options(parser, "the commit to test")
        add_executor_options(parser)
        option("--mode", action="append", default=[], help="repeatable (default: all modes)")
        option("--wheel", default="", metavar="W", help="a path or URL: the commit's own build")
        option("--wheel-commit", metavar="SHA", help="what CI built the wheel from, if not --rev")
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

    def handle(self, json: Path | None, **options: Any) -> None:
        for file in filter(None, [json, options["junit"]]):
            check_writable(file)
        run, probed, slots = prepare(options, self.checked_host)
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
    repository = open_repository(options["repo"], options["rev"])
    sha = repository.git.resolve(options["rev"])
    specs = specs_for_names(
        names,
        repository.git.python_files(sha),
        modes,
        enabled_only=options["enabled_only"],
        timeout=options["timeout"],
        fork=not options["no_fork"],
        retries=int(options["repeat"] == 1) if options["retries"] is None else options["retries"],
    )
    specs = with_seeds(specs, options["seed"], options["repeat"])
    wheel = wheel_source(options["wheel"])
    commit = unpacked_commit(repository, sha, specs[0].file)
    probed, slots = checked_host(modes)
    check_names(names, commit, probed)
    environment = Environment.objects.record(probed)
    if wheel:
        built_from = options["wheel_commit"] or commit.sha
        probed = verify_wheel(wheel, built_from, slots[0])
        environment = environment.with_wheel(built_from)
    title = title_for(options["tests"])
    run = start_run(
        commit,
        environment,
        specs,
        title=title,
        origin=Run.Origin.COMMAND,
        wheel=wheel,
        slots=len(slots),
    )
    return run, probed, slots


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

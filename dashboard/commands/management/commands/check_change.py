import sys
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from dashboard.catalog.names import TestName
from dashboard.catalog.sources import open_repository
from dashboard.commands.host_command import CheckedHost, HostCommand
from dashboard.commands.options import (
    add_json_option,
    add_modes_option,
    add_repo_option,
    add_timeout_option,
)
from dashboard.commands.output import check_report, terminal
from dashboard.commands.output.files import check_writable, write_json
from dashboard.commands.tested_code import verify_overlay
from dashboard.commands.wheel_options import verify_wheel, wheel_source
from dashboard.progress.effects.verdicts import Verdict
from dashboard.pulls import checks, concluding, merges
from dashboard.pulls.models import Check
from dashboard.runs.jobs import leases
from dashboard.runs.jobs.local import check_names, run_here
from dashboard.runs.models import Environment, Run
from dashboard.runs.modes import modes_named
from runner.worker.options import add_executor_options
from runner.worker.slots import Slot
from runner.worker.wheels import BadWheel


class Command(HostCommand):
    help = "Run the tests that a change affects, at its head and its base, and say what it did."

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        option("tests", nargs="*", metavar="TEST", help="to run beside those that are picked")
        option("--only", action="store_true", help="run those and no others")
        add_repo_option(parser)
        option("--base", required=True, metavar="REV", help="the branch that it would merge into")
        option("--head", required=True, metavar="REV", help="the change")
        add_executor_options(parser)
        option("--base-wheel", default="", metavar="W", help="a path or URL: the baseline's build")
        option("--head-wheel", default="", metavar="W", help="a path or URL: the head's build")
        option("--merged-base", metavar="REV", help="the commit that CI merged into --head-wheel")
        add_modes_option(parser)
        add_timeout_option(parser)
        add_json_option(parser, "the findings")

    def handle(self, json: Path | None, **options: Any) -> None:
        if json:
            check_writable(json)
        check, slots = prepare(options, self.checked_host)
        check_report.show_picks(check)
        try:
            for run in check.runs:
                with terminal.progress_bar(run) as tick:
                    run_here(run, slots, tick, later=check.runs)
        finally:
            for run in check.runs:
                leases.cancel(run)
            concluding.conclude(check)
        if json:
            write_json(json, check_report.document(check))
        check_report.show(check)
        sys.exit(int(check.verdict != Verdict.SUCCESS))


def prepare(options: dict[str, Any], checked_host: CheckedHost) -> tuple[Check, list[Slot]]:
    modes = modes_named(options["mode"])
    base_wheel, head_wheel = map(wheel_source, (options["base_wheel"], options["head_wheel"]))
    repository = open_repository(options["repo"], options["head"])
    base, tests = options["base"], options["tests"]
    check, picks = checks.plan(repository, base, options["head"], modes, tests)
    probed, slots = checked_host(modes)
    head, wheel = check.head.sha, merges.OWN_WHEEL
    if head_wheel:
        wheel = merges.trace(repository, commit_of(head_wheel, head, slots[0]), head, base)
    if options["merged_base"]:
        wheel = merges.stated(repository, wheel, options["merged_base"], head, base)
    if wheel != merges.OWN_WHEEL:
        check, picks = checks.plan(repository, base, head, modes, tests, wheel)
    if base_wheel:
        verify_wheel(base_wheel, check.base.sha, slots[0])
    check_names(list(map(TestName.parse, tests)), check.tested, probed)
    picks = checks.only_named(check, picks) if options["only"] else picks
    verify = partial(verify_overlay, wheel=base_wheel, repository=repository, slot=slots[0])
    installed = Environment.objects.record(probed)
    builds = checks.builds(check, installed, base_wheel, head_wheel, verify)
    checks.start(checks.save(check, picks), *builds, Run.Origin.COMMAND, options["timeout"])
    return check, slots


def commit_of(wheel: str, expected: str, slot: Slot) -> str:
    """The commit that a wheel says it was built from."""
    try:
        return verify_wheel(wheel, expected, slot).build.commit
    except BadWheel as error:
        if commit := merges.refused_commit(str(error)):
            return commit
        raise

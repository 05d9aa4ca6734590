import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from dashboard.catalog.names import TestName, selector_name
from dashboard.catalog.sources import open_repository
from dashboard.commands.host_command import HostCommand
from dashboard.commands.options import (
    add_json_option,
    add_repo_option,
)
from dashboard.commands.output import bisection_report
from dashboard.commands.output.files import check_writable, write_json
from dashboard.commands.tested_code import verify_overlay
from dashboard.runs.jobs.local import check_names, run_here
from dashboard.runs.models import Environment, Run
from dashboard.runs.modes import modes_named
from dashboard.watch import wordings
from dashboard.watch.bisection import advancing, starting
from dashboard.watch.bisection.builds import overlaid_at, wheel_of
from dashboard.watch.models import Bisection
from runner import SetupError
from runner.worker.options import add_executor_options
from runner.worker.slots import Slot
from runner.worker.wheels import is_url


class Command(HostCommand):
    help = "Find the commit at which a test began to fail, or at which its diff grew."

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        option("test", metavar="TEST", help="FILE[::Class[::method]], as it is at the bad commit")
        add_repo_option(parser)
        option("--good", required=True, metavar="REV", help="a commit at which it was good")
        option("--bad", required=True, metavar="REV", help="a later one at which it is bad")
        option("--mode", required=True, action="append")
        add_executor_options(parser)
        option(
            "--wheels",
            metavar="ADDRESS",
            help="each commit's wheel, with {sha} (default: the platform's address on the site)",
        )
        add_json_option(parser, "the answer")

    def handle(self, json: Path | None, **options: Any) -> None:
        if json:
            check_writable(json)
        bisection, slots = self.prepare(options)
        try:
            with bisection_report.progress(bisection) as tick:
                while run := advancing.advance(bisection):
                    run_here(run, slots, tick)
        except KeyboardInterrupt:
            advancing.stop(bisection, wordings.CANCELLED())
        except SetupError as error:
            advancing.stop(bisection, str(error))
            raise
        if json:
            write_json(json, bisection_report.document(bisection))
        bisection_report.show(bisection)
        sys.exit(exit_status(bisection))

    def prepare(self, options: dict[str, Any]) -> tuple[Bisection, list[Slot]]:
        """Check all that was typed before any test runs, the quickest checks first."""
        modes, name = modes_named(options["mode"]), TestName.parse(options["test"])
        if len(modes) > 1:
            raise SetupError("A bisection takes one --mode.")
        repository = open_repository(options["repo"], options["bad"])
        git = repository.git
        good, bad = git.resolve(options["good"]), git.resolve(options["bad"])
        commits = starting.commits_between(repository, good, bad)
        if name.files(git.python_files(bad)) != [name.path]:
            raise SetupError("A bisection takes one file, class or method.")
        template = checked_template(options["wheels"] or "")
        for sha in (good, bad) if template else ():
            if not wheel_of(git, template, sha):
                raise SetupError(f"--wheels has no wheel for {sha[:10]}.")
        probed, slots = self.checked_host(modes)
        if reason := probed.unavailable.get(modes[0].name):
            raise SetupError(f"This Paddle cannot run {modes[0].name}. {reason}")
        check_names([name], repository.commit_at(bad), probed)
        environment = Environment.objects.record(probed)
        inside = f"::{selector_name(name.selector)}" if name.selector else ""
        bisection = repository.bisections.create(
            test_name=name.path + inside,
            mode=modes[0].name,
            commits=commits,
            environment=environment,
            wheel_template=template or environment.platform.wheel_template,
            origin=Run.Origin.COMMAND,
        )
        if not bisection.wheel_template and can_lay_python_over(bisection, slots[0]):
            bisection.lays_python_over = True
            bisection.save(update_fields=["lays_python_over"])
        return bisection, slots


def can_lay_python_over(bisection: Bisection, slot: Slot) -> bool:
    """Whether the range changes only Paddle's Python, in a way that the installed build takes."""
    try:
        at_bad_end = overlaid_at(bisection, bisection.commits[-1])
        verify_overlay(at_bad_end, "", bisection.repository, slot)
    except SetupError:
        return False
    return at_bad_end != bisection.environment


def checked_template(typed: str) -> str:
    if typed and "{sha}" not in typed:
        raise SetupError("--wheels needs {sha} where the commit's hash goes.")
    return str(Path(typed).expanduser().absolute()) if typed and not is_url(typed) else typed


def exit_status(bisection: Bisection) -> int:
    if bisection.outcome == Bisection.Outcome.STOPPED:
        return 130
    lost = bisection.steps.filter(run__jobs__status="lost").exclude(detail="").first()
    if lost and bisection.outcome == Bisection.Outcome.UNCONFIRMED:
        raise SetupError(f"{lost.sha[:10]} could not be run: {lost.detail}")
    return int(not bisection.culprit)

import sys
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from dashboard.catalog.names import TestName
from dashboard.commands.host_command import HostCommand
from dashboard.commands.options import (
    add_json_option,
)
from dashboard.commands.output import explanations, terminal
from dashboard.commands.output.files import check_writable, made_folder, write_json
from dashboard.commands.tested_code import ChosenTree, add_test_run_options
from dashboard.runs import wordings
from dashboard.runs.jobs.local import run_here
from dashboard.runs.models import Explanation, Job, Run
from dashboard.runs.modes import built_in_among, modes_named
from dashboard.runs.planning.starting import specs_for_names, title_for
from runner import Mode, SetupError
from runner.explaining.job import modes_needed


class Command(HostCommand):
    help = "Name the operator behind a diff between a mode and the one before it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        add_test_run_options(parser)
        option("--mode", action="append", required=True, metavar="M", help="repeatable")
        add_json_option(parser, "the explanations")
        option(
            "--scripts", type=Path, metavar="DIR", help="write scripts that show the diffs there"
        )

    def modes_to_check(self, options: dict[str, Any]) -> list[Mode]:
        return modes_needed(built_in_among(options["mode"]))

    def handle(self, json: Path | None, **options: Any) -> None:
        if json:
            check_writable(json)
        modes, names = modes_named(options["mode"]), list(map(TestName.parse, options["tests"]))
        tree, folder = ChosenTree.of(options, names), made_folder(options["scripts"])
        settings = {"explain": True, "timeout": options["timeout"], "seed": options["seed"]}
        specs = specs_for_names(names, tree.files, modes, **settings)
        commit = tree.commit(specs[0].file)
        probed, slots = self.checked_host(modes_needed(modes))
        code = tree.on(commit, probed, slots[0])
        code.scratch, code.is_untrusted = Run.Scratch.EXPLANATION, not tree.is_own(commit)
        run = code.start(specs, wordings.EXPLAIN(tests=title_for(options["tests"])), len(slots))
        with suppress(KeyboardInterrupt), terminal.progress_bar(run) as tick:
            run_here(run, slots, tick)
        run.refresh_from_db()
        found = Explanation.objects.filter(job__run=run).select_related("test", "job")
        in_order = list(found.order_by("job__file__path", "id"))
        scripts = explanations.write_scripts(in_order, folder) if folder else {}
        if json:
            write_json(json, explanations.document(run, in_order, scripts))
        explanations.show(run, in_order, scripts)
        if lost := run.jobs.filter(status=Job.Status.LOST).first():
            raise SetupError(lost.error)
        sys.exit(130 if run.cancelled_at else 0)

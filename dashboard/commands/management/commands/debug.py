import shlex
import signal
import sys
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

from rich.console import Console

from dashboard.catalog.names import TestName
from dashboard.commands.host_command import HostCommand
from dashboard.commands.options import add_seed_option
from dashboard.commands.output.files import made_folder
from dashboard.commands.output.terminal import plain
from dashboard.commands.tested_code import ChosenTree, add_tested_code_options, build_of
from dashboard.runs import wordings
from dashboard.runs.jobs.local import tree_of
from dashboard.runs.modes import modes_named
from dashboard.runs.planning.starting import specs_for_names
from runner import ProcessPool, SetupError
from runner.cases import Case
from runner.debugging import Foreground, WithoutBreakpoints
from runner.executor import FileJob
from runner.probe_process import Fields
from runner.single_cases import NotImported, SingleCases
from runner.worker.options import add_python_option

MAX_LISTED = 10


class Command(HostCommand):
    help = "Run one case in one mode in the foreground, set up as a worker would. Store nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        option("test", metavar="TEST", help="FILE::Class::method")
        add_tested_code_options(parser)
        add_python_option(parser)
        option("--mode", action="append", required=True, metavar="M")
        option("--variant", help="of a Dy2St test, such as ast or sot (default: its first)")
        add_seed_option(parser)
        option("--pdb", action="store_true", help="stop in pdb where it fails")
        option("--dump-ir", type=Path, metavar="DIR", help="write its programs there")
        under = parser.add_mutually_exclusive_group().add_argument
        under("--gdb", action="store_const", const="gdb --args", dest="under", help="run it in gdb")
        under("--under", metavar="COMMAND", help="run its Python under that, such as 'lldb --'")
        parser.set_defaults(jobs=1)

    def handle(self, **options: Any) -> None:
        modes, name = modes_named(options["mode"]), TestName.parse(options["test"])
        chosen = ChosenTree.of(options, [name])
        specs = specs_for_names([name], chosen.files, modes, seed=options["seed"])
        if len(specs) > 1 or len(modes) > 1:
            raise SetupError("debug takes one mode and one test, as FILE::Class::method.")
        wrapper, folder = words_of(options["under"] or ""), made_folder(options["dump_ir"])
        commit = chosen.commit(specs[0].file)
        probed, (slot, *_) = self.checked_host(modes)
        if not (chosen.is_own(commit) or probed.sandbox):
            raise SetupError(wordings.NEEDS_SANDBOX(commit=commit))
        code = chosen.on(commit, probed, slot)
        for note in filter(None, [*code.notes, code.environment.overlay_note]):
            say(note, "yellow")
        with (
            tree_of(commit, specs[0].file) as tree,
            build_of(code.environment, code.wheel, commit.repository, slot) as (built, placement),
            closing(ProcessPool()) as pool,
        ):
            job = FileJob(specs[0], tree, built, pool, bool, WithoutBreakpoints(placement))
            foreground = Foreground(
                placement, chosen.is_own(commit), options["pdb"], folder, wrapper
            )
            status = report(run(job, options["variant"], foreground))
        if folder:
            say(f"Its programs are in {folder}.")
        sys.exit(status)


def run(job: FileJob, variant: str | None, foreground: Foreground) -> Fields:
    (mode,), step = job.spec.modes, None
    with closing(SingleCases(job)) as cases:
        try:
            case = one_of(cases, cases.find(), variant)
        except NotImported:  # which is then what there is to debug
            file = cases.file(None)
        else:
            step, file = cases.step(case), cases.file(mode)
            if file.config["script"]:
                file.open(describe=False)  # to learn the variables that it sets
            name = " ".join(filter(None, [f"{step.class_name}::{step.case}", step.variant]))
            say(f"{name} in {mode.name}, {'enabled' if step.enabled else 'forced'}", "bold")
    job.pool.trim(0)
    if not foreground.is_trusted:
        say("This commit is on no branch of yours, so it stays in the sandbox.", "yellow")
    return foreground.run(file, step)


def one_of(cases: SingleCases, found: list[Case], variant: str | None) -> Case:
    names = list(dict.fromkeys(f"{case.test.class_name}::{case.test.case}" for case in found))
    if not names:
        raise SetupError(f"{cases.job.spec.file} has no tests.")
    if len(names) > 1:
        raise SetupError(f"Name one test: {wordings.some_of(names, MAX_LISTED)}.")
    variants = ", ".join(case.variant for case in found) or "none"
    fitting = [case for case in found if variant in (None, case.variant)]
    if not fitting:
        raise SetupError(f"{names[0]} has no variant '{variant}'. It has: {variants}.")
    excuses = [cases.excuse(case) for case in fitting]
    if None not in excuses:
        raise SetupError(f"It does not run in this mode. {excuses[0] and excuses[0].note}")
    if len(fitting) > 1:
        say(f"It has the variants {variants}, and one runs. --variant chooses.")
    return fitting[excuses.index(None)]


def report(event: Fields) -> int:
    """Say how it ended, and return the exit status."""
    ending = event.get("attempt", event)
    for line in ending.get("traceback", "").splitlines():
        say(line.expandtabs())
    if event["event"] == "exit":
        status = event["status"]
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        say(f"It ended with no outcome ({how}).", "red")
        return 130 if status == -signal.SIGINT else 1
    unrun = {
        "import_failed": "its file fails to import",
        "skipped": "skip",
        "loaded": "no test ran",
    }
    outcome = str(ending.get("outcome") or unrun.get(event["event"], event["event"]))
    facts = [
        outcome.replace("_", " "),
        ending.get("proof"),
        ending.get("note") or ending.get("reason"),
    ]
    is_fine = outcome in ("pass", "skip", "not_applicable")
    say(f"Outcome: {', '.join(filter(None, facts))}", "bold" if is_fine else "bold red")
    return 130 if outcome == "interrupted" else int(not is_fine)


def say(text: str, style: str = "") -> None:
    Console(stderr=True, soft_wrap=True).print(plain(text, style))


def words_of(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise SetupError(f"Cannot read --under: {error}.") from None

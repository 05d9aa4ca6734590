import json
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db.models import Count
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from dashboard.catalog.sources import open_repository
from dashboard.commands.base import PirboardCommand
from dashboard.commands.children import interrupt_on_stop_signals
from dashboard.commands.options import (
    add_json_option,
    add_repository_options,
)
from dashboard.commands.output.files import check_writable
from dashboard.commands.output.history_json import document
from dashboard.history import queries, reading
from dashboard.history.mainline import MIGRATION_BEGAN
from dashboard.history.models import Gap, History, ToleranceChange
from dashboard.history.source.modes import EnabledModes
from dashboard.history.walk import OnProgress
from dashboard.progress.enabling.turned_off import turned_off_files
from dashboard.progress.trends.disagreements import current_modes
from runner import MODES, SetupError

WAITING = "Another process is reading this repository's history. Waiting for it…"


class Command(PirboardCommand):
    help = "Read enabled modes, written tolerances and their PRs from git. No test is run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_repository_options(parser, "the branch or commit to read up to")
        option = parser.add_argument
        since = f"YYYY-MM-DD, or the commit to start after (default: {MIGRATION_BEGAN})"
        option("--since", default="", metavar="DATE_OR_REV", help=since)
        option("--afresh", action="store_true", help="read again what was read before")
        add_json_option(parser, "tests and changes")

    def handle(self, rev: str, since: str, json: Path | None, **options: Any) -> None:
        interrupt_on_stop_signals()
        if json:
            check_writable(json)
        repository = open_repository(options["repo"], rev)
        with reading.lock(repository, waiting=lambda: self.stderr.write(WAITING)):
            with progress_bar() as on_progress:
                history, first = reading.read(
                    repository, rev, since, options["afresh"], on_progress
                )
            if json:
                write(json, document(history, first))
            self.say("\n".join(summary(history, first)))


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), "commits", TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda history: bar.update(task, completed=history.read, total=history.total)


def write(file: Path, content: dict[str, Any]) -> None:
    try:
        file.write_text(json.dumps(content, allow_nan=False) + "\n", encoding="utf-8")
    except OSError as error:
        raise SetupError(f"Cannot write JSON to '{file}': {error.strerror}.") from None


def summary(history: History, first: int) -> Iterator[str]:
    tests = history.tests.filter(exists=True)
    measured = current_modes(history)
    counts = tests.exclude(id__in=measured).values_list("modes").annotate(count=Count("id"))
    groups = [(EnabledModes.parse(text), n) for text, n in counts] + [
        (m, 1) for m in measured.values()
    ]
    yield f"Tests at {history.tip[:10]}: {sum(n for m, n in groups if m.is_counted):,}"
    for mode in MODES:
        on, unknown = (sum(n for m, n in groups if m.has(mode) is has) for has in (True, None))
        yield f"  {mode:<7}{on:>7,} enabled" + (f", {unknown:,} unknown" if unknown else "")
    if off := turned_off_files(history, tests):
        yield f"Turned off: {sum(one.tests for one in off):,} of those tests; files: {len(off):,}"
    if others := sum(n for m, n in groups if not m.is_counted):
        yield f"Not counted, as only other kinds of build run them: {others:,}"
    later = ToleranceChange.objects.filter(step__history=history, step__position__gte=first)
    loosened, tightened = (later.filter(loosened=value).count() for value in (True, False))
    yield f"Commits: {history.read - first:,}"
    yield f"Tolerances: {loosened:,} loosened, {tightened:,} tightened"
    yield f"Classes that never run: {len(queries.never_run(history).classes):,}"
    if gaps := Gap.objects.filter(step__history=history).count():
        yield f"Not read: {gaps:,}. The site's History page and --json list them."

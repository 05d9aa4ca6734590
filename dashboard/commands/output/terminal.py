"""A run in the terminal. Names and causes are printed as text, never as markup or escapes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from dashboard.progress.activity.run_summary import FileSummary, RunSummary
from dashboard.progress.activity.runs import files_done
from dashboard.progress.overview.totals import StateCounts
from dashboard.runs.models import Run
from dashboard.runs.planning.starting import title_for
from dashboard.runs.results.reasons import explain
from dashboard.runs.states import State
from runner.text import printable

MAX_ROWS = 200  # with more tests than this, the matrix has a row for each file
MAX_REASONS = 20
MAX_TRACEBACKS, MAX_TRACEBACK_LINES = 5, 40
STYLES = {
    State.MIGRATED: "green",
    State.READY: "cyan",
    State.UNPROVEN: "yellow",
    State.FLAKY: "magenta",
    State.BLOCKED: "dark_orange",
    State.BROKEN: "bold red",
}
FILE_TROUBLES = {
    "import_error": "fails to import",
    "no_cases": "has no cases",
    "cancelled": "was cancelled",
    "lost": "could not be run",
}


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style)


def marked(state: State, text: object) -> Text:
    return plain(f"{state.symbol} {text}", STYLES.get(state, "dim"))


@contextmanager
def progress_bar(run: Run) -> Iterator[Callable[[], None]]:
    """Show a run's progress, and yield the function that updates the bar."""
    console = Console(stderr=True)
    console.print(plain(f"{run} at {run.commit}, with {run.environment}"), soft_wrap=True)
    columns = (BarColumn(), MofNCompleteColumn(), "files", TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=run.jobs.count())
        yield lambda: bar.update(task, completed=files_done(run))


def show(summary: RunSummary) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = max(console.width, 200)
    if sum(len(file.tests) for file in summary.files) > MAX_ROWS:
        console.print("", by_file(summary))
    else:
        for file in summary.files:
            if file.tests:
                console.print(Text("\n") + plain(file.file, "bold"), soft_wrap=True)
                console.print(by_test(file, summary.run.modes, console.width))
    tallies = summary.tallies(summary.files)
    if any(tally.present for tally in tallies):
        console.print("", totals(tallies), "")
    else:
        console.print("No test ran.")
    for line in remarks(summary):
        console.print(line, soft_wrap=True)


def show_registration(run: Run, registered: list[str]) -> None:
    """Say whether the site will show these results."""
    files = run.jobs.filter(file__registered=False).values("file").distinct()
    if registered:
        line = f"Registered {title_for(registered)}, since nothing was. The site shows it."
    elif run.commit.on_branch and (count := files.count()):
        line = f"Files that are not registered: {count}. `pirboard register` adds them to progress."
    else:
        return
    Console().print(plain(line), soft_wrap=True)


def table(heading: str, modes: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(plain(heading), overflow="fold")
    for mode in modes:
        table.add_column(mode)
    return table


def by_test(file: FileSummary, modes: list[str], width: int) -> Table:
    """Where words do not fit, symbols stand alone, and the totals explain them."""
    room = width - max(len(str(test)) for test in file.tests)
    with_words = room >= len(modes) * len("○ not applicable  ")
    matrix = table("Test", modes)
    for test, verdicts in file.tests.items():
        states = [verdicts[mode].state if mode in verdicts else State.NOT_RUN for mode in modes]
        cells = [marked(state, state.label if with_words else "") for state in states]
        matrix.add_row(plain(test), *cells)
    return matrix


def by_file(summary: RunSummary) -> Table:
    matrix = table("File", summary.run.modes)
    for file in summary.files:
        counts = [[marked(*pair) for pair in tally.present] for tally in summary.tallies([file])]
        matrix.add_row(plain(file.file), *(Text("  ").join(parts) for parts in counts))
    return matrix


def totals(tallies: list[StateCounts]) -> Table:
    matrix = table("All tests", [tally.mode for tally in tallies])
    for state in State:
        if any(counts := [tally.counts[state] for tally in tallies]):
            matrix.add_row(marked(state, state.label), *(str(count or "") for count in counts))
    return matrix


def repeat_lines(summary: RunSummary) -> Iterator[Text]:
    for file in summary.files:
        for test, each in ((test, each) for test, own in file.repeats.items() for each in own):
            place = f"{each.mode} {each.variant}".strip()
            yield plain(
                f"{file.file}::{test} in {place}. {each}", "magenta" if each.is_flaky else ""
            )


def failures(summary: RunSummary) -> Iterator[Text]:
    """Each failure's cause, the broken ones first, and a traceback for each of the first causes."""
    failed = [
        (file.file, state, verdict.result)
        for state in (State.BROKEN, State.FLAKY, State.BLOCKED)
        for file in summary.files
        for verdict in file.verdicts()
        if verdict.state == state
    ]
    causes: set[str] = set()
    for file, state, result in failed[:MAX_REASONS]:
        yield marked(state, f"{file}::{result.test} in {result.mode}. {explain(state, result)}")
        if result.cause not in causes and len(causes) < MAX_TRACEBACKS:
            causes.add(result.cause)
            yield from excerpt(result.traceback or result.log)
    if len(failed) > MAX_REASONS:
        yield plain(f"…and {len(failed) - MAX_REASONS} more. --json has them all.")


def excerpt(text: str) -> Iterator[Text]:
    """Its start and its end, since Paddle puts a long native stack in between."""
    lines, half = [line for line in text.splitlines() if line.strip()], MAX_TRACEBACK_LINES // 2
    if len(lines) > MAX_TRACEBACK_LINES:
        lines[half:-half] = [f"[{len(lines) - 2 * half} lines cut]"]
    yield from (plain(f"    {line.expandtabs()}", "dim") for line in lines)


def remarks(summary: RunSummary) -> Iterator[Text]:
    yield from failures(summary)
    yield from islice(repeat_lines(summary), MAX_ROWS)
    with_traceback = [file.file for file in summary.files if file.traceback][:MAX_TRACEBACKS]
    for file in summary.files:
        if trouble := FILE_TROUBLES.get(file.status):
            line = f"{file.file} {trouble}" + (f": {file.cause}" if file.cause else ".")
            yield plain(line, "red" if file.status == "import_error" else "yellow")
            if file.file in with_traceback:
                yield from excerpt(file.traceback)
    if summary.run.scratch:
        yield plain(
            f"This run is scratch, and moves no figure. {summary.run.get_scratch_display()}"
        )
    yield from (plain(f"Warning: {warning}", "yellow") for warning in summary.warnings)

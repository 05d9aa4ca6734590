"""What `pirboard explain` prints and writes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.console import Console

from dashboard.commands.output.files import write_text
from dashboard.commands.output.terminal import plain
from dashboard.progress.activity.runs import run_warnings
from dashboard.runs.models import Explanation, Run
from runner.explaining import records
from runner.explaining.script import OperatorCall

Scripts = dict[int, Path]  # by an explanation's id


def write_scripts(found: list[Explanation], folder: Path) -> Scripts:
    """Variants that have the same script share a file."""
    files: dict[str, Path] = {}
    scripts = {}
    for each in filter(lambda each: each.has_script, found):
        call = OperatorCall.model_validate(each.call)
        if (text := call.script()) not in files:
            files[text] = folder / f"{len(files) + 1}_{call.file_name}"
            write_text(files[text], text)
        scripts[each.id] = files[text]
    return scripts


def document(run: Run, found: list[Explanation], scripts: Scripts) -> dict[str, Any]:
    return {
        "commit": run.commit.sha,
        "warnings": run_warnings(run),
        "explanations": [
            each.document() | {"script": str(scripts[each.id]) if each.id in scripts else None}
            for each in found
        ],
    }


def show(run: Run, found: list[Explanation], scripts: Scripts) -> None:
    console = Console(soft_wrap=True)
    for each in found:
        record = each.record()
        place = " ".join(filter(None, [f"{record.file}::{each.test}", record.variant]))
        console.print(plain(f"{place}: {record.mode} against {record.against}", "bold"))
        script = scripts.get(each.id, "--scripts DIR writes one that shows this diff")
        for label, text in [*lines(record), *([("script", script)] if each.has_script else [])]:
            console.print(plain(f"  {label:<13}{text}"))
    for warning in run_warnings(run):
        console.print(plain(f"Warning: {warning}", "yellow"))


def lines(record: records.Explanation) -> Iterator[tuple[str, object]]:
    for label, suspect in (("first", record.first), ("main", record.main)):
        if suspect:
            yield label, described(suspect)
    diffs = {"the test's values": record.test_diff, "the program's outputs": record.output_diff}
    if measured := [f"{diff:.3g} in {name}" for name, diff in diffs.items() if diff is not None]:
        yield "max abs diff", ", ".join(measured)
    if record.finding == "same":
        yield "same", f"It computes the same in both. {record.note}".strip()
    elif record.note:
        yield "cannot tell" if record.finding == "unknown" else "note", record.note


def described(suspect: records.Suspect) -> str:
    parts = [
        suspect.operator or "no one operator",
        suspect.backward and "in the backward pass",
        suspect.diff is not None and f"off by {suspect.diff:.3g}",
        suspect.line and f"at {suspect.line}",
    ]
    return ", ".join(part for part in parts if isinstance(part, str) and part)

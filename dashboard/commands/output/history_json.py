"""The file that `pirboard history --json` writes."""

from collections.abc import Iterator
from typing import Any

from dashboard.history import queries
from dashboard.history.models import Gap, History, ToleranceChange
from dashboard.history.registrations import launches_at
from dashboard.history.source.modes import EnabledModes
from dashboard.progress.enabling.turned_off import turned_off_files
from dashboard.progress.trends.disagreements import current_modes
from runner import MODES

Row = dict[str, Any]


def document(history: History, first: int) -> Row:
    """The whole document. Changes are listed from the step at position `first` on."""
    classes, functions, misspelt = queries.never_run(history)
    gaps = Gap.objects.filter(step__history=history).values_list("step__sha", "path", "reason")
    return {
        "commit": history.tip,
        "tests": list(_tests(history)),
        "launches": list(_launches(history)),
        "turned_off": list(_turned_off(history)),
        "mode_changes": list(_mode_changes(history, first)),
        "tolerance_changes": list(_tolerance_changes(history, first)),
        "never_run": [
            *({"file": i.file, "class": i.class_name, "kind": i.kind} for i in classes),
            *(
                {"file": i.file, "class": None, "function": i.class_name, "kind": i.kind}
                for i in functions
            ),
        ],
        "uncalled_fixtures": [
            {"file": i.file, "class": i.class_name, "method": i.detail} for i in misspelt
        ],
        "unread": [
            {"commit": sha, "file": path or None, "reason": reason}
            for sha, path, reason in gaps.order_by("step__position", "id")
        ],
    }


def _tests(history: History) -> Iterator[Row]:
    measured = current_modes(history)
    tests = history.tests.filter(exists=True).order_by("file", "class_name", "case")
    fields = ("id", "file", "class_name", "case", "family", "modes")
    for test, file, class_name, case, family, text in tests.values_list(*fields):
        modes = measured.get(test, EnabledModes.parse(text))
        yield {"file": file, "class": class_name, "case": case, "family": family} | {
            "modes": [mode for mode in MODES if mode in modes.on],
            "unknown": [mode for mode in MODES if mode in modes.unknown],
            "left_out": modes.left_out or None,
        }


def _launches(history: History) -> Iterator[Row]:
    for file, build, (status, entries, _) in launches_at(history.repository.git, history.tip):
        row = {"file": file, "build": build, "status": status}
        if not entries:
            kind = "unknown" if status == "unknown" else "none"
            yield row | {"launch": kind, "name": None, "variables": {}}
        for entry in entries:
            kind = "unknown" if entry.doubt else entry.kind
            yield row | {"launch": kind, "name": entry.name, "variables": dict(entry.variables)}


def _turned_off(history: History) -> Iterator[Row]:
    for one in turned_off_files(history, history.tests.all()):
        row = {"file": one.file, "tests": one.tests, "was_ever_on": one.was_ever_on}
        yield row | {"commit": one.since.sha, "pr": one.since.pr}


def _mode_changes(history: History, first: int) -> Iterator[Row]:
    changes = queries.mode_changes(history).filter(step__position__gte=first)
    named = ("step__sha", "step__pr", "file", "class_name", "case")
    rows = changes.order_by("step__position", "id")
    for *name, kind, cause, old, new in rows.values_list(
        *named, "kind", "cause", "old_modes", "modes"
    ):
        row = dict(zip(("commit", "pr", "file", "class", "case"), name, strict=True))
        for mode, enabled in EnabledModes.parse(old).changes_to(EnabledModes.parse(new)).items():
            yield row | {"mode": mode, "enabled": enabled, "cause": cause or kind}


def _tolerance_changes(history: History, first: int) -> Iterator[Row]:
    rows = ToleranceChange.objects.filter(step__history=history, step__position__gte=first)
    for change in rows.select_related("step").order_by("step__position", "id"):
        yield {
            "commit": change.step.sha,
            "pr": change.step.pr,
            "file": change.file,
            "function": change.function,
            "parameter": change.parameter,
            "old": "exact" if change.old is None else change.old,
            "new": "exact" if change.new is None else change.new,
            "direction": change.direction,
        }

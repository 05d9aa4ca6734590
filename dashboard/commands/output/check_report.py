"""A check in the terminal, and as JSON."""

from typing import Any

from rich.console import Console

from dashboard.commands.output.terminal import plain
from dashboard.progress.effects.verdicts import Effect, Verdict
from dashboard.pulls import queries
from dashboard.pulls.models import Check, Finding, Hunk

MAX_PICKS = 20
MAX_GROUPS = 50
MAX_LINES = 200
INDENT = " " * 14
SIGNS = {"+": "green", "-": "red", " ": "dim"}
STYLES: dict[str, str] = {
    Verdict.FAILURE: "bold red",
    Verdict.INCOMPLETE: "magenta",
    Verdict.NEEDS_REVIEW: "yellow",
    Verdict.SUCCESS: "green",
}


def show_picks(check: Check) -> None:
    console = Console(stderr=True, soft_wrap=True)
    console.print(plain(f"Checking {check}"))
    for pick in check.picks.all()[:MAX_PICKS]:
        console.print(plain(f"  {pick.path}: {'; '.join(pick.reasons)}"))
    if (more := check.picks.count() - MAX_PICKS) > 0:
        console.print(plain(f"  …and {more:,} more files"))


def show(check: Check) -> None:
    console = Console(soft_wrap=True)
    effects = queries.EffectsByTest(check)
    for needing_attention in (False, True):
        groups, more = effects.groups(needing_attention, MAX_GROUPS)
        for group in groups:
            show_group(console, group)
        if more:
            console.print(plain(f"…and {more:,} more. --json has them all."))
    if (unchanged := effects.unchanged())["all"]:
        failing = f", of which {unchanged['failing']:,} still failing" * bool(unchanged["failing"])
        console.print(plain(f"{'unchanged':<14}{unchanged['all']:,} of the tests{failing}", "dim"))
    for each in check.tolerance_edits[:MAX_LINES]:
        console.print(plain(f"{'tolerance':<14}{each.file}, {each.function}: {each}"))
    for gap, about in check.gaps:
        console.print(plain(f"{'not tested':<14}{gap} {about}", STYLES[Verdict.INCOMPLETE]))
    if check.source_note:
        console.print(plain(f"{'source':<14}{check.source_note}"))
    for remedy in check.remedies:
        console.print(plain(f"{'to complete':<14}{remedy}"))
    if check.wheel_note:
        console.print(plain(f"{'wheel':<14}{check.wheel_note}"))
    console.print(
        "",
        plain(f"{check.state_label.capitalize()}. {check.sentence}", STYLES[check.verdict])
        + plain(f" ({check.head} against {check.base})", "dim"),
        sep="\n",
    )


def show_group(console: Console, group: queries.FindingGroup) -> None:
    first, modes = group.findings[0], ", ".join(finding.mode for finding in group.findings)
    is_forced_failure = first.verdict == Verdict.SUCCESS and first.change == Effect.NEW_FAILURE
    word = plain(
        f"{first.get_change_display():<14}", "" if is_forced_failure else STYLES[first.verdict]
    )
    console.print(word + plain(f"{first} in {modes}"))
    console.print(plain(f"{INDENT}{first.detail}", "dim"))
    if first.verdict == Verdict.SUCCESS:
        return
    for hunk in group.hunks:
        console.print(plain(f"{INDENT}{hunk}", "dim"))
        for sign, _number, text in hunk.lines:
            console.print(plain(f"{INDENT}{sign} {text}", SIGNS[sign]))
    for line in first.error.splitlines() if first.change == Effect.NEW_FAILURE else ():
        console.print(plain(f"{INDENT}{line}"))


def finding_fields(finding: Finding, hunks: dict[int, Hunk]) -> dict[str, Any]:
    return {
        "file": finding.file,
        "class": finding.class_name,
        "case": finding.case,
        "mode": finding.mode,
        "change": finding.change,
        "verdict": finding.verdict,
        "detail": finding.detail,
        "error": finding.error or None,
        "diff": [
            {"file": hunks[number].path, "lines": hunks[number].lines} for number in finding.hunks
        ],
        "base": finding.base_state or None,
        "head": finding.head_state or None,
    }


def document(check: Check) -> dict[str, Any]:
    hunks = {hunk.number: hunk for hunk in check.hunks.all()}
    return {
        "verdict": check.verdict,
        "sentence": check.sentence,
        "base": check.base.sha,
        "head": check.head.sha,
        "wheel_origin": check.wheel_origin,
        "wheel_commit": check.wheel_commit or None,
        "source_note": check.source_note or None,
        "untested": [{"what": gap, "about": about} for gap, about in check.gaps],
        "to_complete": check.remedies,
        "picked": [{"file": pick.path, "reasons": pick.reasons} for pick in check.picks.all()],
        "tolerance_changes": [
            {key: value for key, value in change.items() if key != "tests"}
            for change in check.reading["tolerances"]
        ],
        "findings": [finding_fields(finding, hunks) for finding in check.findings.iterator()],
    }

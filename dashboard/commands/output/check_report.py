"""A check in the terminal, and as JSON."""

from typing import Any

from rich.console import Console

from dashboard.commands.output.terminal import plain
from dashboard.grouping import grouped
from dashboard.pulls.models import Check, Finding
from dashboard.pulls.verdicts import Effect, Verdict

MAX_PICKS = 20
MAX_LINES = 200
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
    changed = check.findings.exclude(change=Effect.UNCHANGED)
    alike = list(grouped(changed, lambda f: (f.verdict, f.get_change_display(), str(f))).items())
    for (verdict, change, name), findings in alike[:MAX_LINES]:
        modes = ", ".join(finding.mode for finding in findings)
        style = "" if findings[0].change == Effect.STILL_FAILING else STYLES[verdict]
        console.print(plain(f"{change:<14}", style) + plain(f"{name} in {modes}"))
        console.print(plain(f"{'':<14}{findings[0].detail}", "dim"))
    if len(alike) > MAX_LINES:
        console.print(plain(f"…and {len(alike) - MAX_LINES:,} more. --json has them all."))
    for each in check.source_changes.tolerances[:MAX_LINES]:
        console.print(plain(f"{'tolerance':<14}{each.file}, {each.function}: {each}"))
    for gap, about in check.gaps:
        console.print(plain(f"{'not tested':<14}{gap} {about}", STYLES[Verdict.INCOMPLETE]))
    if check.source_note:
        console.print(plain(f"{'source':<14}{check.source_note}"))
    if check.wheel_note:
        console.print(plain(f"{'wheel':<14}{check.wheel_note}"))
    console.print(
        "",
        plain(f"{check.state_label.capitalize()}. {check.sentence}", STYLES[check.verdict]),
        sep="\n",
    )


def finding_fields(finding: Finding) -> dict[str, Any]:
    return {
        "file": finding.file,
        "class": finding.class_name,
        "case": finding.case,
        "mode": finding.mode,
        "change": finding.change,
        "verdict": finding.verdict,
        "detail": finding.detail,
        "base": finding.base_state or None,
        "head": finding.head_state or None,
    }


def document(check: Check) -> dict[str, Any]:
    return {
        "verdict": check.verdict,
        "sentence": check.sentence,
        "base": check.base.sha,
        "head": check.head.sha,
        "wheel_origin": check.wheel_origin,
        "wheel_commit": check.wheel_commit or None,
        "source_note": check.source_note or None,
        "untested": [{"what": gap, "about": about} for gap, about in check.gaps],
        "picked": [{"file": pick.path, "reasons": pick.reasons} for pick in check.picks.all()],
        "tolerance_changes": [
            {key: value for key, value in change.items() if key != "tests"}
            for change in check.reading["tolerances"]
        ],
        "findings": [finding_fields(finding) for finding in check.findings.iterator()],
    }

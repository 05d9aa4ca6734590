"""The comment's Markdown. Every word from the pull request is in a code span, where it is inert."""

from django.conf import settings

from dashboard.progress.effects.verdicts import Effect
from dashboard.pulls.models import Check
from runner.text import MAX_SPAN, code_span

MAX_LINES = 30  # which keeps it far below GitHub's 65,536 characters


def summary(check: Check) -> str:
    if check.status == Check.Status.UNAPPROVED:
        return "This commit is from a fork, and runs once a maintainer has approved it."
    if check.accepted_at:
        return (
            f"A maintainer accepted this verdict: {check.get_verdict_display()}. {check.sentence}"
        )
    return check.sentence or "Its tests are waiting or running."


def link_to(check: Check) -> str:
    return f"{settings.SITE_URL}{check.get_absolute_url()}" if settings.SITE_URL else ""


def markdown(check: Check, mark: str) -> str:
    lines = [
        f"<!-- pirboard {mark} -->",
        f"### pirboard: {check.state_label}",
        "",
        summary(check),
        "",
    ]
    if check.status == Check.Status.UNAPPROVED:
        lines += [f"To approve it, comment {code_span(f'/pirboard rerun {check.head.sha}')}", ""]
    if check.accepted_at:
        lines += [f"{code_span(check.accepted_by)}: {code_span(check.accepted_reason)}", ""]
    lines += [f"- {gap} {code_span(about)}" for gap, about in check.gaps[:MAX_LINES]]
    changed = check.findings.exclude(change=Effect.UNCHANGED)
    shown = list(changed[:MAX_LINES])
    triages = check.head.repository.triages.all().by_result(f.head_result_id for f in shown)
    for finding in shown:
        name, change = code_span(str(finding)[-MAX_SPAN:]), finding.get_change_display()
        lines.append(
            f"- **{change}** in {code_span(finding.mode)}: {name} {code_span(finding.detail)}"
        )
        if triage := triages.get(finding.head_result_id or 0):
            lines.append(f"  - Triaged: {code_span(triage)} {code_span(triage.link)}".rstrip())
    if (more := changed.count() - MAX_LINES) > 0:
        lines.append(f"- …and {more:,} more")
    if check.verdict:
        loosened = [each for each in check.tolerance_edits if each.is_loosened]
        lines += [
            f"- **tolerance** {code_span(each)} in {code_span(each.function)}"
            for each in loosened[:MAX_LINES]
        ]
    if check.remedies and not check.accepted_at:
        lines += ["", " ".join(["To complete it:", *check.remedies])]
    if check.awaits_acceptance:
        command = code_span(f"/pirboard accept {check.head.sha} REASON")
        lines += ["", f"To accept it as it is, a maintainer comments {command}"]
    if check.verdict and check.problem:
        lines += ["", check.problem]
    if check.wheel_note:
        lines += ["", check.wheel_note]
    if check.source_note:
        lines += ["", code_span(check.source_note)]
    where = f" on {code_span(check.platform)}" if check.platform else ""
    details = f" [Details]({link_to(check)})" if settings.SITE_URL else ""
    return "\n".join([*lines, "", f"{check.head.sha} against {check.base.sha}{where}.{details}"])

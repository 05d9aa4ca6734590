from django import template
from django.utils.html import format_html

from pirboard.dashboard.pulls import listing
from pirboard.dashboard.pulls.models import Check, Finding
from pirboard.dashboard.pulls.words import Change, Verdict
from pirboard.dashboard.web.sentences import said

register = template.Library()
register.simple_tag(listing.open_pulls_touching)

# Each borrows a state's colour.
LOOKS: dict[str, tuple[str, str]] = {
    Verdict.FAILURE: ("broken", "✕"),
    Verdict.INCOMPLETE: ("flaky", "?"),
    Verdict.NEEDS_REVIEW: ("unproven", "!"),
    Verdict.SUCCESS: ("migrated", "✓"),
}
NEUTRAL = ("skipped", "…")
CHIP = '<span class="chip {}"><i aria-hidden="true">{}</i>{}</span>'


@register.simple_tag
def verdict(check: Check) -> str:
    return format_html(CHIP, *LOOKS.get(check.verdict, NEUTRAL), said(check.state_label))


@register.simple_tag
def change_chip(finding: Finding) -> str:
    is_good = finding.change in (Change.ENABLED, Change.FIXED, Change.ADDED)
    is_plain = finding.verdict == Verdict.SUCCESS and not (
        is_good and finding.head_state == "migrated"
    )
    look = ("skipped", "·") if is_plain else LOOKS[finding.verdict]
    return format_html(CHIP, *look, said(finding.get_change_display()))

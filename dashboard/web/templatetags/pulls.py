from django import template
from django.utils.html import format_html

from dashboard.progress.effects.verdicts import Effect, Verdict
from dashboard.pulls import following, queries
from dashboard.pulls.models import Check, Finding

register = template.Library()
register.simple_tag(queries.open_pulls_touching)
register.simple_tag(queries.kept_commands)
register.simple_tag(following.why_not_followed)

# Each verdict borrows the colour of a test state.
LOOKS: dict[str, tuple[str, str]] = {
    Verdict.FAILURE: ("broken", "✕"),
    Verdict.INCOMPLETE: ("flaky", "?"),
    Verdict.NEEDS_REVIEW: ("unproven", "!"),
    Verdict.SUCCESS: ("migrated", "✓"),
    "accepted": ("ready", "✓"),
}
NEUTRAL = ("skipped", "…")
CHIP = '<span class="chip {}"><i aria-hidden="true">{}</i>{}</span>'


@register.simple_tag
def verdict(check: Check) -> str:
    return format_html(CHIP, *LOOKS.get(check.state, NEUTRAL), check.state_label)


@register.simple_tag
def change_chip(finding: Finding) -> str:
    is_good = finding.change in (Effect.ENABLED, Effect.FIXED, Effect.ADDED)
    is_plain = finding.verdict == Verdict.SUCCESS and not (
        is_good and finding.head_state == "migrated"
    )
    look = ("skipped", "·") if is_plain else LOOKS[finding.verdict]
    return format_html(CHIP, *look, finding.get_change_display())

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext as _

from dashboard.links import link
from dashboard.progress.effects.verdicts import Effect, Verdict
from dashboard.pulls import following, queries
from dashboard.pulls.models import Check, Finding
from dashboard.web.templatetags.pirboard import chip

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
SIDE = '<div class="tight{}"><small>{}</small> {}</div>'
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
    return format_html(CHIP, *look, Effect(finding.change).label)


@register.simple_tag
def both_sides(finding: Finding) -> str:
    """A cell of the table. It has hundreds, which a template would render too slowly."""
    head = state_of(finding.head_state, finding.head_result_id)
    is_unchanged = finding.change == Effect.UNCHANGED
    if is_unchanged and finding.base_state == finding.head_state:
        return format_html(SIDE, " unselected", _("both"), head)
    base = state_of(finding.base_state, finding.base_result_id)
    effect = "" if is_unchanged else format_html("<b>{}</b>", Effect(finding.change).label)
    return format_html("{}" + SIDE * 2, effect, "", _("base"), base, "", _("head"), head)


def state_of(state: str, result: int | None) -> str:
    if not state:
        return format_html('<span class="faint">{}</span>', _("absent"))
    return (
        format_html('<a href="{}">{}</a>', link("result", result), chip(state))
        if result
        else chip(state)
    )

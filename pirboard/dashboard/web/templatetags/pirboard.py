import math
from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from pirboard.dashboard.runs import reasons
from pirboard.dashboard.runs.models import Cell, Result
from pirboard.dashboard.runs.states import State
from pirboard.dashboard.web.links import link
from pirboard.dashboard.web.reproduce import command_for
from pirboard.runner import Attempt

register = template.Library()
register.simple_tag(link)
register.filter(command_for)
register.filter(reasons.describe)


@register.simple_tag
def chip(name: str, count: int | None = None) -> str:
    """A state's colour never comes without its symbol, and its word or a count."""
    state = State(name)
    if count is None:
        markup = '<span class="chip {}"><i aria-hidden="true">{}</i>{}</span>'
        return format_html(markup, state.value, state.symbol, state.label)
    markup = '<span class="chip {0}" title="{2} {3}"><i aria-hidden="true">{1}</i>{2}'
    markup += '<span class="unseen"> {3}</span></span>'
    return format_html(markup, state.value, state.symbol, f"{count:,}", state.label)


@register.filter
def reason(cell: Cell) -> str:
    if cell.result:
        return reasons.explain(cell.state, cell.result)
    return cell.get_cleared_display() or "It has not been run in this mode."


@register.filter
def outcome(attempt: Attempt | Result) -> str:
    return reasons.outcome_words(attempt.outcome, attempt.proof)


@register.filter
def figure(number: float | None) -> str:
    if number is None:
        return "not measured"
    if math.isfinite(number):
        return f"{number:.3g}"
    return "NaN" if math.isnan(number) else "Infinity"


@register.filter
def share(used: float | None) -> str:
    """Of the tolerance. Just over the limit must not round to 100%."""
    if used is None or not math.isfinite(used):
        return figure(used)
    if used > 1:
        return f"{used:.3g}×" if used >= 1.01 else "just over 100%"
    return f"{100 * used:.3g}%"


@register.filter
def ago(moment: datetime) -> str:
    recent = (timezone.now() - moment).total_seconds() < 60
    words = "just now" if recent else f"{timesince(moment, depth=1)} ago"
    exact = f"{moment:%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, words)

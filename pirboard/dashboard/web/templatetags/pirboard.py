import posixpath
from datetime import datetime
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timesince

from pirboard.dashboard.progress.numerics import RANKINGS, Ranking
from pirboard.dashboard.runs import reasons
from pirboard.dashboard.runs.models import Cell, Result
from pirboard.dashboard.runs.states import State
from pirboard.dashboard.web import figures
from pirboard.dashboard.web.links import link
from pirboard.dashboard.web.reproduce import command_for
from pirboard.runner import Attempt

TAB_KEEPS = ("platform", "path", "q", "mode")

register = template.Library()
register.simple_tag(link)
register.filter(command_for)
register.filter(reasons.describe)
register.filter(figures.figure)
register.filter(figures.share)
register.filter(figures.at_least)
register.filter(figures.tolerance)
register.filter("basename", posixpath.basename)
register.filter("words", lambda text: text.split())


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


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, label: str, name: str, *args: str) -> str:
    """It keeps the platform and the filter."""
    request, path = context.request, reverse(name, args=args)
    kept = {key: value for key in TAB_KEEPS if (value := request.GET.get(key))}
    is_first = args == (next(iter(RANKINGS)),) and request.path == reverse(name)
    current = ' aria-current="page"' if request.path.startswith(path) or is_first else ""
    url = f"{path}?{urlencode(kept)}".removesuffix("?")
    return format_html(f'<a href="{{}}"{current}>{{}}</a>', url, label)


@register.simple_tag
def rankings() -> dict[str, Ranking]:
    return RANKINGS


@register.filter
def with_code(text: str) -> str:
    """Set what stands between backticks as code."""
    parts = [*text.split("`"), ""]
    pairs = zip(parts[::2], parts[1::2], strict=False)
    return format_html_join("", "{}<code>{}</code>", pairs)


@register.filter
def ago(moment: datetime) -> str:
    recent = (timezone.now() - moment).total_seconds() < 60
    words = "just now" if recent else f"{timesince(moment, depth=1)} ago"
    exact = f"{moment:%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, words)

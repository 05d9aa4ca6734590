import posixpath
from datetime import datetime
from functools import lru_cache
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import format_html, format_html_join, json_script
from django.utils.timesince import timesince
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from dashboard.links import link
from dashboard.messages import translated
from dashboard.runs.models import Result
from dashboard.runs.modes import all_modes, meaning
from dashboard.runs.results import reasons
from dashboard.runs.states import State
from dashboard.web import figures
from dashboard.web.per_request import once_per_request
from dashboard.web.reproduce import command_for
from runner import Attempt

register = template.Library()
register.simple_tag(link)
register.filter(command_for)
register.filter("describe", lambda result: translated(reasons.describe(result)))
register.filter("reason", lambda cell: translated(reasons.reason(cell)))
register.filter(figures.figure)
register.filter(figures.share)
register.filter(figures.tolerance)
register.filter("basename", posixpath.basename)
register.filter("dirname", posixpath.dirname)
register.filter(figures.percent)
register.filter(translated)


@register.simple_tag
def chip(name: str, count: int | None = None, worded: bool = False) -> str:
    """A state's colour never comes without its symbol, and its word or a count."""
    return _chip(State(name), count, worded, get_language())


@lru_cache(maxsize=4096)
def _chip(state: State, count: int | None, worded: bool, language: str) -> str:
    if count is None or worded:
        words = state.label if count is None else f"{count:,} {state.label}"
        markup = '<span class="chip {}" title="{}"><i aria-hidden="true">{}</i>{}</span>'
        return format_html(markup, state.value, state.meaning, state.symbol, words)
    markup = '<span class="chip {0}" title="{2} {3}. {4}"><i aria-hidden="true">{1}</i>{2}'
    markup += '<span class="unseen"> {3}</span></span>'
    return format_html(markup, state.value, state.symbol, f"{count:,}", state.label, state.meaning)


@register.filter
def outcome(attempt: Attempt | Result) -> str:
    return reasons.outcome_name(attempt.outcome, attempt.proof)


@register.filter
def with_code(text: str) -> str:
    """Set what stands between backticks as code."""
    parts = [*translated(text).split("`"), ""]
    pairs = zip(parts[::2], parts[1::2], strict=False)
    return format_html_join("", "{}<code>{}</code>", pairs)


@register.filter
def ago(moment: datetime) -> str:
    recent = (timezone.now() - moment).total_seconds() < 60
    age = _("just now") if recent else _("%(age)s ago") % {"age": timesince(moment, depth=1)}
    exact = f"{moment:%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, age)


@register.simple_tag
def chart(name: str, figure: dict[str, Any], label: str) -> str:
    """A refresh keeps the drawing, and replaces only its figure."""
    markup = '<div class="chart" id="{}" hx-preserve role="img" aria-label="{}" '
    markup += 'style="min-height: {}px"></div>{}'
    source = json_script(figure, f"{name}-figure")
    return format_html(markup, name, label, figure["layout"]["height"], source)


@register.simple_tag
def states() -> list[State]:
    return list(State)


@register.simple_tag(takes_context=True)
@once_per_request
def modes_explained(context: template.RequestContext) -> dict[str, str]:
    return {name: meaning(mode) for name, mode in all_modes().items()}


@register.simple_tag(takes_context=True)
def mode_name(context: template.RequestContext, mode: str) -> str:
    explained = modes_explained(context).get(mode, "")
    return format_html('<abbr class="mode-name" title="{}">{}</abbr>', explained, mode)


@register.filter
def needs(passing: figures.Applied | dict[str, float]) -> str:
    """The tolerances that would let a test pass. A stored result holds them as a dictionary."""
    values = passing if isinstance(passing, dict) else vars(passing)
    each = [(name, figures.at_least(values[name])) for name in ("atol", "rtol") if values.get(name)]
    return format_html_join(_(" or "), "{} <b>{}</b>", each)


@register.simple_tag(takes_context=True)
def rerun(context: template.Context, url: str, key: object, label: str = "", what: str = "") -> str:
    """A re-run button, for a maintainer. With no label it is an icon. `key` keeps its focus."""
    if not context["can"]["run"]:
        return ""
    start = format_html('<button id="rerun-{}" hx-post="{}" hx-target="#notice"', key, url)
    if label:
        return format_html("{}>{}</button>", start, label)
    name = _("Re-run %(what)s") % {"what": what}
    return format_html('{0} class="icon" title="{1}" aria-label="{1}">↻</button>', start, name)

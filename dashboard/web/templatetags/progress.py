"""Shares of tests as bars, and rates as text."""

from collections import Counter
from functools import lru_cache
from itertools import accumulate

from django import template
from django.utils.html import format_html
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from dashboard.progress.overview.totals import StateCounts
from dashboard.runs.states import State
from dashboard.web import figures

register = template.Library()

BAR = '<span class="share-bar" style="--a:{}%;--b:{}%;--c:{}%;--d:{}%" title="{}">{}</span>'


@register.simple_tag
def bar(tally: StateCounts) -> str:
    """Shaded from the left: enabled, ready, not working, broken. What has not run stays blank."""
    return _bar(frozenset(tally.counts.items()), get_language())


@lru_cache(maxsize=4096)
def _bar(counts: frozenset[tuple[str, int]], language: str) -> str:
    tally = StateCounts("", Counter(dict(counts)))
    breakdown = ", ".join(f"{count:,} {state.label}" for state, count in tally.present)
    if tally.percent is None:
        only = tally.present[0][0].label if len(tally.present) == 1 else _("not measured")
        return format_html('<span class="share-bar none" title="{}">{}</span>', breakdown, only)
    broken = tally.counts[State.BROKEN]
    unmeasured = tally.counts[State.NOT_RUN] + tally.counts[State.UNAVAILABLE]
    parts = tally.migrated, tally.ready, tally.not_working - unmeasured - broken, broken
    stops = (f"{100 * end / tally.applicable:.1f}" for end in accumulate(parts))
    fraction = f"{tally.works:,} / {tally.applicable:,}"
    if broken:  # too few to shade may still turn CI red
        mark = '{} <b>✕<span class="unseen"> {} {}</span></b>'
        fraction = format_html(mark, fraction, broken, State.BROKEN.label)
    return format_html(BAR, *stops, breakdown, fraction)


@register.filter
def percent_working(tally: StateCounts) -> str:
    return figures.percent_of(tally.works, tally)


@register.filter
def rate(tests: float) -> str:
    """With its sign, and never rounded to nothing."""
    return (
        (f"{tests:+,.0f}" if abs(tests) >= 10 else f"{tests:+.2g}").replace("-", "−")
        if tests
        else "0"
    )


@register.filter
def of_key(meanings: dict[str, str], mode: str) -> str:
    return meanings[mode]

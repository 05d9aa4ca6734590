"""The main sections, and each one's tabs. All links keep the platform."""

from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from dashboard.progress.numerics.rankings import RANKINGS

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

register = template.Library()


class Place(NamedTuple):
    label: "StrOrPromise"
    name: str  # its URL's name
    also: tuple[str, ...] = ()  # the other pages that belong to it
    args: tuple[str, ...] = ()


TABS = {
    "next": [
        Place(_("Blockers"), "blockers", ("blocker",)),
        Place(_("Operators"), "operators"),
        Place(_("Ready to enable"), "ready"),
        Place(_("Flaky"), "flaky"),
        Place(_("Compare"), "compare"),
    ],
    "watch": [
        Place(_("Regressions"), "regressions", ("regression",)),
        Place(_("Recent commits"), "commits"),
        Place(_("Bisections"), "bisections", ("bisection",)),
        Place(_("Triage"), "triages", ("triage", "triage-regression", "triage-cause")),
    ],
    "numerics": [
        *(Place(ranking.title, "numerics", args=(key,)) for key, ranking in RANKINGS.items()),
        Place(_("Across modes"), "across"),
        Place(_("Precision"), "precision"),
    ],
    "history": [
        Place(_("Burn-up"), "history"),
        Place(_("Tests"), "history-tests", ("history-test",)),
        Place(_("Merged PRs"), "history-prs", ("history-pr", "history-commit")),
        Place(_("Tolerance changes"), "history-tolerances"),
        Place(_("Turned off"), "history-turned-off"),
        Place(_("Never run"), "history-never-run"),
        Place(_("Not read"), "history-unread"),
    ],
    "runs": [
        Place(_("Runs"), "runs", ("run", "job")),
        Place(_("Reported by CI"), "ci-logs", ("ci-log", "new-ci-log")),
        Place(_("Schedules"), "schedules", ("edit-schedule",)),
        Place(_("Workers"), "workers"),
        Place(_("Registered tests"), "registered"),
    ],
    "admin": [
        Place(_("People"), "people"),
        Place(_("Tokens"), "tokens"),
        Place(_("Checks"), "check-options"),
        Place(_("Messages"), "addresses"),
        Place(_("Record"), "actions"),
    ],
}
FILTERED = ("next", "numerics")  # the tabs of these sections keep the filter too


def section(label: "StrOrPromise", tabs: str) -> Place:
    names = tuple(name for tab in TABS[tabs] for name in (tab.name, *tab.also))
    return Place(label, names[0], names)


SECTIONS = [
    Place(_("Overview"), "overview"),
    Place(_("Matrix"), "matrix", ("test", "result", "explanation", "tolerance")),
    Place(_("Campaigns"), "campaigns", ("campaign", "new-campaign", "edit-campaign", "claim")),
    section(_("Regressions"), "watch"),
    section(_("Next steps"), "next"),
    section(_("Numerics"), "numerics"),
    section(_("History"), "history"),
    Place(_("Pull requests"), "pulls", ("pull", "check")),
    section(_("Runs"), "runs"),
]


@register.inclusion_tag("web/parts/places.html", takes_context=True)
def places(context: template.RequestContext, tabs: str = "") -> dict[str, object]:
    request, match = context.request, context.request.resolver_match
    keys = ("platform", "path", "q", "mode") if tabs in FILTERED else ("platform",)
    query = urlencode({key: value for key in keys if (value := request.GET.get(key))})

    def is_here(place: Place) -> bool:
        if not match or match.url_name not in (place.name, *place.also):
            return False
        return not place.args or place.args == (match.kwargs.get("name", next(iter(RANKINGS))),)

    links = [
        (place.label, reverse(place.name, args=place.args), is_here(place))
        for place in (TABS[tabs] if tabs else SECTIONS)
    ]
    return {"links": links, "query": query, "is_main": not tabs}

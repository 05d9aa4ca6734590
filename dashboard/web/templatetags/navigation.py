"""The site's sections and their tabs. A page finds its own by its URL's name."""

from typing import TYPE_CHECKING, NamedTuple

from django import template
from django.urls import ResolverMatch
from django.utils.translation import gettext_lazy as _

from dashboard.links import link
from dashboard.progress.numerics.rankings import DIFFS, WEAK_CHECKS

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

register = template.Library()

FILTER = ("path", "q", "mode")


class Tab(NamedTuple):
    label: "StrOrPromise"
    name: str  # its URL's name
    also: tuple[str, ...] = ()  # the other pages that belong to it
    lists: tuple[str, ...] = ()  # those under its URL's name that it offers, and opens on the first
    is_filtered: bool = False  # the filter goes along between two such tabs

    def holds(self, match: ResolverMatch) -> bool:
        if match.url_name not in (self.name, *self.also):
            return False
        return not self.lists or match.kwargs.get("name", next(iter(DIFFS))) in self.lists


SECTIONS = {
    _("Progress"): [
        Tab(_("Overview"), "overview", ("target",)),
        Tab(_("Report"), "report"),
        Tab(_("Campaigns"), "campaigns", ("campaign", "new-campaign", "edit-campaign", "claim")),
        Tab(_("Burn-up"), "history", ("history-unread",)),
    ],
    _("Tests"): [
        Tab(_("Matrix"), "matrix", ("test", "test-results", "result", "explanation")),
        Tab(_("Enabled in git"), "history-tests", ("history-test",)),
        Tab(_("Turned off"), "history-turned-off"),
        Tab(_("Never run"), "history-never-run"),
        Tab(_("Registered tests"), "registered"),
    ],
    _("Next steps"): [
        Tab(_("Blockers"), "blockers", ("blocker",), is_filtered=True),
        Tab(_("Operators"), "operators", is_filtered=True),
        Tab(_("Ready to enable"), "ready", is_filtered=True),
        Tab(_("Flaky"), "flaky", is_filtered=True),
        Tab(_("Regressions"), "regressions", ("regression", "bisections", "bisection")),
        Tab(_("Triage"), "triages", ("triage", "triage-regression", "triage-cause")),
    ],
    _("Numerics"): [
        Tab(_("Diffs"), "numerics", lists=tuple(DIFFS), is_filtered=True),
        Tab(_("Weak checks"), "numerics", lists=tuple(WEAK_CHECKS), is_filtered=True),
        Tab(_("Across modes"), "across", is_filtered=True),
        Tab(_("Precision"), "precision", is_filtered=True),
    ],
    _("Changes"): [
        Tab(_("Pull requests"), "pulls", ("pull", "check")),
        Tab(_("Merged PRs"), "history-prs", ("history-pr", "history-commit")),
        Tab(_("Recent commits"), "commits", ("commit",)),
        Tab(_("Tolerance changes"), "history-tolerances"),
        Tab(_("Compare"), "compare"),
    ],
    _("Runs"): [
        Tab(_("Runs"), "runs", ("run", "job", "new-run")),
        Tab(_("Schedules"), "schedules", ("edit-schedule",)),
        Tab(_("Workers"), "workers"),
        Tab(_("Reported by CI"), "ci-logs", ("ci-log", "new-ci-log")),
    ],
}
ADMINISTRATION = [
    Tab(_("People"), "people", ("person",)),
    Tab(_("Tokens"), "tokens"),
    Tab(_("Checks"), "check-options"),
    Tab(_("Messages"), "addresses"),
    Tab(_("Record"), "actions"),
]


class Link(NamedTuple):
    label: "StrOrPromise"
    url: str
    is_here: bool


class Navigation(NamedTuple):
    sections: list[Link]
    tabs: list[Link]


@register.simple_tag(takes_context=True)
def navigation(context: template.RequestContext) -> Navigation:
    """Every link keeps the platform."""
    asked, match = context.request.GET, context.request.resolver_match
    groups = [*SECTIONS.values(), ADMINISTRATION]
    found = ((tabs, tab) for tabs in groups for tab in tabs if match and tab.holds(match))
    own, here = next(found, ([], None))

    def url(tab: Tab) -> str:
        kept = FILTER if here and here.is_filtered and tab.is_filtered else ()
        return link(
            tab.name, *tab.lists[:1], **{key: asked.get(key) for key in ("platform", *kept)}
        )

    return Navigation(
        [Link(label, url(tabs[0]), tabs is own) for label, tabs in SECTIONS.items()],
        [Link(tab.label, url(tab), tab is here) for tab in own],
    )

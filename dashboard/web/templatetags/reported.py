"""The panels of reported results that a test's page and a pull request's page include."""

from typing import Any

from django import template

from dashboard.catalog.models import Test
from dashboard.history.models import SourceTest
from dashboard.reported import queries
from dashboard.reported.models import ReportedOutcome

register = template.Library()

MAX_ROWS = 15
TROUBLES = (ReportedOutcome.FAIL, ReportedOutcome.TIMEOUT, ReportedOutcome.FLAKY)


@register.inclusion_tag("web/reported/of_test.html", takes_context=True)
def reported_for_test(
    context: template.Context, path: str, test: Test | SourceTest
) -> dict[str, Any]:
    results = queries.of_test(context["repository"], path, test.class_name, test.case)
    return {"results": list(results[:MAX_ROWS]), "most": MAX_ROWS}


@register.inclusion_tag("web/reported/of_change.html", takes_context=True)
def reported_for_change(
    context: template.Context, pr: int | None, sha: str, is_merged: bool = False
) -> dict[str, Any]:
    """Failures are listed only from the logs that may be of this very commit."""
    found = queries.of_change(context["repository"], pr, [sha] if sha else [])
    logs = list(found.defer("unmatched")[:MAX_ROWS])
    current = [log.id for log in logs if not sha or log.sha in ("", sha)]
    troubles = queries.results().filter(log__in=current, outcome__in=TROUBLES)
    listed = list(troubles.order_by("-log_id", "id")[: MAX_ROWS + 1])
    return {
        "logs": logs,
        "head": "" if is_merged else sha,
        "troubles": listed[:MAX_ROWS],
        "has_more": len(listed) > MAX_ROWS,
    }

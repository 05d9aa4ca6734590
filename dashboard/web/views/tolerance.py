"""The tolerance chart on a test's page."""

from django.http import QueryDict

from dashboard.catalog.models import Test
from dashboard.grouping import grouped
from dashboard.history.queries import TestInGit
from dashboard.messages import translated
from dashboard.progress.numerics.tolerance_edits import edits_by_column, tolerance_edits_of
from dashboard.progress.numerics.tolerance_history import MAX_COMMITS, Series, ToleranceHistory
from dashboard.progress.overview.mode_row import ModeRow
from dashboard.runs.results.tolerances import badness
from dashboard.web.charts.tolerance import ToleranceChart
from dashboard.web.charts.tolerance_markers import markers
from dashboard.web.figures import tolerance
from dashboard.web.views.filtered import Context

USUAL_COMMITS = 20  # more would crowd the lanes


def tolerance_panel(in_git: TestInGit, row: ModeRow, query: QueryDict) -> Context:
    test = in_git.test
    asked, most = query.get("site", ""), MAX_COMMITS if "further" in query else USUAL_COMMITS
    history = ToleranceHistory.of(test, row.target.platform, row.modes, most)
    if not history.call_sites:
        return {}
    site = asked if asked in history.call_sites else site_to_show(row, history)
    changes, series = tolerance_edits_of(in_git, history, site), history.series(site)
    marked = markers(series, edits_by_column(changes or [], history.columns))
    return {
        "history": history,
        "site": site,
        "is_missing": asked not in ("", site),
        "latest": history.call_sites[site],
        "applied": latest_tolerances(series),
        "changes": changes,
        "rescued": rescues(test, row, site),
        "chart": ToleranceChart(history.columns, series, marked).figure(),
    }


def latest_tolerances(series: Series) -> dict[str, list[str]]:
    """The modes in which each tolerance was last applied."""
    latest = {
        mode: tolerance(point.comparison)
        for mode, points in series.items()
        for point in points.values()
        if point.comparison
    }
    return grouped(latest, latest.__getitem__)


def rescues(test: Test, row: ModeRow, site: str) -> dict[str, list[str]]:
    """The modes that pass only because their tolerance grew, by how it did."""
    known = test.call_sites.filter(platform=row.target.platform, name=site).exclude(rescued_by="")
    current = {(cell.mode, cell.commit_id) for cell in row.cells if cell.result}
    grown = {s.mode: translated(s.rescued_by) for s in known if (s.mode, s.commit_id) in current}
    return grouped(filter(grown.get, row.modes), grown.__getitem__)


def site_to_show(row: ModeRow, history: ToleranceHistory) -> str:
    """The worst check of the result that is open, or else of the latest results."""
    own = row.opened.result.by_call_site() if row.opened and row.opened.result else {}
    charted = [name for name in own if name in history.call_sites]
    return max(charted, key=lambda name: badness(own[name]), default=next(iter(history.call_sites)))

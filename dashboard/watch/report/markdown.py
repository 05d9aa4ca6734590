"""A report to paste into an issue. Users' text is in code spans, where it is inert."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from dashboard.history.models import as_written
from dashboard.markdown import table
from dashboard.watch.models import Bisection
from dashboard.watch.report import sentences
from dashboard.watch.report.contents import Movement, Report
from runner.text import code_span


def markdown(report: Report) -> str:
    return "\n\n".join(blocks(report)) + "\n"


def blocks(report: Report) -> Iterator[str]:
    chosen = report.chosen
    yield "## " + _("%(mode)s on %(platform)s, %(since)s to %(until)s") % {
        "mode": code_span(chosen.mode),
        "platform": code_span(chosen.platform or _("no platform")),
        "since": report.since.isoformat(),
        "until": report.until.isoformat(),
    }
    yield " ".join(sentences.of_runs(report))
    if report.ends:
        yield from movement(_("Gained"), report.gained)
        yield from movement(_("Lost"), report.lost)
    if report.ends or report.regression_count:
        yield from regressions(report)
    yield " ".join(sentences.of_git(report))
    if report.read_days:
        yield from loosened(report)
    if report.knows_contributors:
        yield from contributors(report)


def section(
    title: str, count: int, heads: list[str], rows: Sequence[Sequence[object]], of_rows: int
) -> Iterator[str]:
    yield f"### {title}: {count:,}"
    if rows:
        yield table(heads, rows)
    if of_rows > len(rows):
        yield _("And %(count)s more.") % {"count": f"{of_rows - len(rows):,}"}


def movement(title: str, moved: Movement) -> Iterator[str]:
    rows = [
        [code_span(file.path), ", ".join(f"{n:,} {state.label}" for state, n in file.states)]
        for file in moved.files
    ]
    return section(title, moved.tests, [_("File"), _("Became")], rows, len(moved.by_file))


def regressions(report: Report) -> Iterator[str]:
    rows = [
        [
            code_span(row.regression.cause),
            row.tests,
            code_span(", ".join(row.modes)),
            culprit(row.bisection),
            row.status,
        ]
        for row in report.regressions
    ]
    heads = [_("Cause"), _("Tests"), _("Modes"), _("Culprit"), _("Status")]
    return section(_("Regressions"), report.regression_count, heads, rows, report.regression_count)


def culprit(bisection: Bisection | None) -> str:
    return bisection.culprit[:10] if bisection else ""


def loosened(report: Report) -> Iterator[str]:
    rows = [
        [
            code_span(f"{change.file}::{change.function}"),
            code_span(change.parameter),
            f"{as_written(change.old)} → {as_written(change.new)}",
            change.step,
        ]
        for change in report.loosened
    ]
    heads, count = [_("Where"), _("Parameter"), _("Written"), "PR"], report.loosened_count
    return section(_("Loosened tolerances"), count, heads, rows, count)


def contributors(report: Report) -> Iterator[str]:
    rows = [
        [code_span(each.name), len(each.commits), each.enabled, each.disabled]
        for each in report.contributors
    ]
    heads = [_("Author"), _("Commits"), _("Tests enabled"), _("Tests disabled")]
    return section(_("Contributors"), len(rows), heads, rows, len(rows))

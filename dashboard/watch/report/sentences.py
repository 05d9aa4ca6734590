"""What a report says in words, alike on its page and in Markdown."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from dashboard.watch.report.contents import Report


def of_runs(report: Report) -> Iterator[str]:
    if not report.runs:
        yield _("No commit of these dates was run in this mode, so gains and losses are not known.")
        return
    if not report.ends:
        yield _(
            "Only one commit was run up to these dates, so there is nothing to compare it with."
        )
        return
    first, last = report.ends
    yield _("Runs from %(first)s of %(since)s to %(last)s of %(until)s.") % {
        "first": first.sha[:10],
        "since": first.day.isoformat(),
        "last": last.sha[:10],
        "until": last.day.isoformat(),
    }
    yield _("Working tests: %(works)s. Migrated: %(migrated)s.") % {
        "works": f"{first.works:,} → {last.works:,}",
        "migrated": f"{first.migrated:,} → {last.migrated:,}",
    }
    if count := report.files_not_run:
        yield ngettext(
            "%(number)s registered file was not run again, and keeps its earlier states.",
            "%(number)s registered files were not run again, and keep their earlier states.",
            count,
        ) % {"number": f"{count:,}"}
    if count := report.first_measured:
        yield ngettext(
            "%(number)s test worked when it was first run, which is no gain.",
            "%(number)s tests worked when they were first run, which is no gain.",
            count,
        ) % {"number": f"{count:,}"}


def of_git(report: Report) -> Iterator[str]:
    if not report.read_days:
        yield _("Git's history has not been read for these dates.")
        return
    yield _("Tolerances and contributors are read from git, for the whole repository.")
    if report.is_read_in_part:
        since, until = (day.isoformat() for day in report.read_days)
        yield _("Only %(since)s to %(until)s has been read.") % {"since": since, "until": until}

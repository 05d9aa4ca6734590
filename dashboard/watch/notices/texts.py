"""What each message says. Every name from a test or a commit goes through `inert`."""

from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone

from dashboard.catalog.models import Repository
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview import week as weekly
from dashboard.progress.overview.totals import progress
from dashboard.runs.models import Platform, Schedule
from dashboard.runs.states import State
from dashboard.watch import wordings
from dashboard.watch.models import Bisection, RegressedCell, Regression
from dashboard.watch.models.bisections import NamedCommit
from dashboard.watch.regressions import queries
from runner.messages import WORDINGS, Message
from runner.text import code_span

MAX_NAMES = 3
MAX_LENGTH = 150  # of a name. WeCom takes 2,048 bytes in all


class Text(NamedTuple):
    title: str
    lines: list[str]
    path: str


def inert(text: object) -> str:
    """Chat services read `@all` and `<at>` even in plain text. The joiner breaks both up."""
    return code_span(str(text)[:MAX_LENGTH]).replace("<", "<\u2060")


def with_inert_values(text: str) -> str:
    """A stored message, still translatable, with the names inside it made inert."""
    if not isinstance(text, Message):
        return inert(text)
    values = {k: v if isinstance(v, int) else with_inert_values(v) for k, v in text.values.items()}
    return WORDINGS[text.code](**values) if text.code in WORDINGS else inert(text)


def opened(regression: Regression) -> Text:
    (row,) = queries.overviews([regression])
    title = wordings.OPENED(number=regression.id, count=row.tests)
    ends = wordings.ENDS(
        good=regression.good_commit,
        good_build=inert(regression.good_environment.paddle),
        bad=regression.bad_commit,
        bad_build=inert(regression.bad_environment.paddle),
    )
    return Text(title, [*about(row), ends], regression.get_absolute_url())


def bisected(bisection: Bisection) -> Text:
    assert bisection.regression
    (row,) = queries.overviews([regression := bisection.regression])
    named = list(map(commit_line, bisection.named_candidates[:MAX_NAMES]))
    if more := len(bisection.candidates[MAX_NAMES:]):
        named.append(wordings.MORE(count=more))
    title = wordings.HAS_CULPRIT if bisection.culprit else wordings.HAS_NO_CULPRIT
    lines = [*named, with_inert_values(bisection.explanation)]
    if row.tests > 1 and bisection.culprit:
        lines.append(wordings.SEEN_IN(blamed=bisection.blamed.count(), tests=row.tests))
    elif row.tests > 1:
        lines.append(wordings.FOLLOWED(test=inert(bisection.test_name[-MAX_LENGTH:])))
    lines += about(row)
    return Text(title(number=regression.id), lines, regression.get_absolute_url())


def commit_line(commit: NamedCommit) -> str:
    line = f"{commit.sha[:10]} {inert(commit.title)}"
    return f"#{commit.pr} {line}" if commit.pr else line


def closed(regression: Regression) -> Text:
    (row,) = queries.overviews([regression])
    lines, title = list(about(row)), wordings.HAS_RECOVERED
    if not row.is_fixed:
        fixed = row.endings[RegressedCell.Ending.FIXED]
        lines.insert(0, wordings.NOT_FIXED(fixed=fixed, total=row.endings.total()))
        title = wordings.HAS_CLOSED
    return Text(title(number=regression.id), lines, regression.get_absolute_url())


def about(row: queries.Overview) -> Iterator[str]:
    regression = row.regression
    yield wordings.CAUSE(cause=inert(regression.cause))
    yield wordings.WHERE(modes=", ".join(row.modes), platform=inert(regression.platform))
    tests = regression.cells.values_list("test__file__path", "test__class_name", "test__case")
    for name in tests.order_by("test__file__path", "test__class_name", "test__case").distinct()[
        :MAX_NAMES
    ]:
        yield inert("::".join(name)[-MAX_LENGTH:])
    if row.tests > MAX_NAMES:
        yield wordings.MORE(count=row.tests - MAX_NAMES)
    if row.triage and row.triage.owner:
        yield wordings.OWNER(owner=inert(row.triage.owner))


def stuck(schedule: Schedule) -> Text:
    lines = [
        wordings.WHERE(modes=", ".join(schedule.modes), platform=inert(schedule.platform)),
        with_inert_values(schedule.problem),
    ]
    return Text(wordings.SCHEDULE_STUCK(), lines, reverse("schedules"))


def week(repository: Repository) -> Text:
    lines = [line for each in Platform.objects.all() for line in week_on(repository, each)]
    since, regressions = timezone.now() - weekly.WEEK, repository.regressions
    still_open = regressions.filter(closed_at=None)
    counts = wordings.WEEK_REGRESSIONS(
        opened=regressions.filter(opened_at__gte=since).count(),
        closed=regressions.filter(closed_at__gte=since).count(),
        open=still_open.count(),
    )
    return Text(wordings.WEEK_TITLE(), [*lines, counts], reverse("overview"))


def week_on(repository: Repository, platform: Platform) -> Iterator[str]:
    """A mode that did not run says so, since "no change" would be a claim."""
    changes = weekly.counts(repository, platform)
    modes = [mode for mode in progress(Filter(repository, platform)) if mode.percent is not None]
    if modes:
        yield inert(platform)
    for mode in modes:
        share = {"mode": mode.mode, "migrated": mode.migrated, "total": mode.applicable}
        if not mode.newest or mode.newest < timezone.now() - weekly.WEEK:
            yield wordings.WEEK_IDLE(**share)
            continue
        gained, lost = (changes[kind].get(mode.mode, 0) for kind in ("gained", "lost"))
        yield wordings.WEEK_MODE(
            **share, gained=gained, lost=lost, broken=mode.counts[State.BROKEN]
        )

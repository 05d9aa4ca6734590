from django.db.models import Count, Min, QuerySet
from django.http import Http404, HttpRequest

from dashboard.history.impact import Impact, impacts
from dashboard.history.models import Gap, History, HistoryStep, Tag, ToleranceChange
from dashboard.history.subjects import series_key
from dashboard.web.forms.history import HistoryFilter
from dashboard.web.views.history.pages import Context, history_page
from dashboard.web.views.pages import paged

MOST_SERIES = 18


@history_page("prs")
def prs(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    steps = form.steps(history)
    tags = Tag.objects.filter(step__in=steps).values("series")
    series = tags.annotate(prs=Count("id"), label=Min("name")).order_by("-prs", "series")
    if chosen := series_key(form.value("series")):
        steps = steps.filter(tags__series=chosen)
    page = paged(request, steps.reverse())
    found = impacts(steps if chosen else list(page))
    return {
        "page": page,
        "rows": [(step, found[step.id]) for step in page],
        "series": series[:MOST_SERIES],
        "chosen": chosen and (series.filter(series=chosen).first() or {"label": chosen}),
        "impact": sum(found.values(), Impact()),
    }


@history_page("pr")
def pr(request: HttpRequest, history: History, form: HistoryFilter, number: int) -> Context:
    steps = history.steps.filter(pr=number)
    reverts = history.steps.filter(reverts=number)
    return {"reverted_by": reverts, **_of_steps(request, history, form, steps)}


@history_page("pr")
def commit(request: HttpRequest, history: History, form: HistoryFilter, sha: str) -> Context:
    return _of_steps(request, history, form, history.steps.filter(sha=sha.lower()))


def _of_steps(
    request: HttpRequest, history: History, form: HistoryFilter, found: QuerySet[HistoryStep]
) -> Context:
    """The context of a PR's page. Several commits can carry one PR's number."""
    if not (steps := list(found.prefetch_related("tags"))):
        raise Http404
    step = steps[-1]
    return {
        "step": step,
        "steps": steps,
        "reverted": history.steps.filter(pr=step.reverts).first() if step.reverts else None,
        "impact": sum(impacts(steps).values(), Impact()),
        "page": paged(request, form.changes(steps)),
        "tolerances": ToleranceChange.objects.filter(step__in=steps).order_by("-loosened", "id"),
        "gaps": Gap.objects.filter(step__in=steps).order_by("id"),
    }

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.activity.runs import activities, run_warnings
from dashboard.pulls import manual, pushes, queries
from dashboard.pulls.models import Check
from dashboard.pulls.verdicts import Effect
from dashboard.web.access import actor
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.pulls import CheckForm, MergedBaseForm, MoreTestsForm
from dashboard.web.views.pages import paged, show, submitted, with_repository

MAX_ROWS = 15  # of each list that has no pages


@with_repository
def pulls(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = CheckForm(submitted(request), initial={"pull": request.GET.get("pull")}, label_suffix="")
    if form.is_valid():
        with blamed_on(form, None):
            data = form.cleaned_data
            return redirect(
                manual.start_check(repository, data["pull"], data["tests"], actor(request))
            )
    closed = "closed" in request.GET
    return show(
        request,
        repository,
        "pulls/list",
        form=form,
        closed=closed,
        page=paged(request, queries.pulls_of(repository, is_open=not closed)),
        options=queries.options_of(repository),
    )


@require_safe
@with_repository
def pull(request: HttpRequest, repository: Repository, number: int) -> HttpResponse:
    found = get_object_or_404(repository.pulls, number=number)
    if found.latest:
        return show_check(request, repository, found.latest)
    options = queries.options_of(repository)
    return show(request, repository, "pulls/unchecked", pull=found, options=options)


@require_safe
@with_repository
def check(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    return show_check(
        request, repository, get_object_or_404(Check, id=pk, head__repository=repository)
    )


def show_check(request: HttpRequest, repository: Repository, check: Check) -> HttpResponse:
    pull, change = check.pull, request.GET.get("change", "")
    change = change if change in Effect.values else ""
    page = paged(request, queries.tests_of(check, change))
    attention, more = queries.attention(check, MAX_ROWS)
    return show(
        request,
        repository,
        "pulls/check",
        check=check,
        pull=pull,
        options=queries.options_of(repository),
        is_current=bool(pull and pull.latest_id == check.id and pull.is_checked),
        github=f"{settings.GITHUB_URL}/{settings.GITHUB_REPO}/pull/{pull.number}"
        if pull and pull.is_on_github
        else "",
        attention=attention,
        more_attention=more,
        changes=queries.changes(check),
        change=change,
        page=page,
        rows=queries.rows(check, list(page)),
        tolerances=check.source_changes.tolerances,
        baseline=queries.baseline(check),
        activities=activities(check.runs),
        run_warnings=sorted({warning for run in check.runs for warning in run_warnings(run)}),
        picks=check.picks.all(),
        others=pull.checks.exclude(id=check.id).select_related("head").defer("reading")[:MAX_ROWS]
        if pull
        else [],
        form=MoreTestsForm(label_suffix=""),
        merged_base_form=MergedBaseForm(label_suffix=""),
    )


@require_POST
@with_repository
def again(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(Check, id=pk, head__repository=repository)
    form = MoreTestsForm(request.POST)
    if form.is_valid():
        with blamed_on(form, "tests"):
            return redirect(pushes.again(found, form.cleaned_data["tests"], actor(request)))
    messages.error(request, str(form.errors["tests"][0]))
    return redirect(found)


@require_POST
@with_repository
def approve(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(Check, id=pk, head__repository=repository)
    pushes.approve(found, actor(request).username)
    return redirect(found)


@require_POST
@with_repository
def merged_base(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(Check, id=pk, head__repository=repository)
    form = MergedBaseForm(request.POST)
    if form.is_valid():
        with blamed_on(form, "commit"):
            commit = form.cleaned_data["commit"]
            return redirect(pushes.state_merged_base(found, commit, actor(request)))
    messages.error(request, str(form.errors["commit"][0]))
    return redirect(found)

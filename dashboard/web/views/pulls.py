from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_list_or_404, get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.activity.runs import activities, run_warnings
from dashboard.progress.effects.verdicts import Effect
from dashboard.pulls import accepting, manual, pushes, queries
from dashboard.pulls.models import Check, Pull
from dashboard.web.access import actor
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.pulls import AcceptForm, CheckForm, MergedBaseForm, MoreTestsForm
from dashboard.web.views.pages import paged, show, submitted, with_repository

MAX_ROWS = 10  # of each list that has no pages
MOST_ROWS_ASKED = 2000
TESTS_A_PAGE = 15  # each takes three lines
FORMS: dict[str, type[Form]] = {
    "form": MoreTestsForm,
    "merged_base_form": MergedBaseForm,
    "accept_form": AcceptForm,
}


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
    pulls = repository.pulls.select_related("latest").defer("latest__reading")
    found = pulls.filter(number=number).first()
    if not found:  # only CI's logs may know of it
        get_list_or_404(repository.ci_logs.only("id"), pr=number)
        found = Pull(repository=repository, number=number)
    if found.latest:
        return show_check(request, repository, found.latest)
    options = queries.options_of(repository)
    return show(request, repository, "pulls/unchecked", pull=found, options=options)


@require_safe
@with_repository
def check(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(Check.objects.defer("reading"), id=pk, head__repository=repository)
    return show_check(request, repository, found)


def show_check(
    request: HttpRequest, repository: Repository, check: Check, **refused: Form
) -> HttpResponse:
    pull, change = check.pull, request.GET.get("change", "")
    change = change if change in (*Effect.values, queries.ALL) else ""
    effects = queries.EffectsByTest(check)
    page = paged(request, effects.tests(change), TESTS_A_PAGE)
    attention, more = effects.groups(needing_attention=True, limit=MAX_ROWS)
    news, more_news = effects.groups(needing_attention=False, limit=MAX_ROWS)
    rows = queries.rows(check, list(page))
    shown = [*(group.findings for group in (*attention, *news)), *rows]
    results = (finding.head_result_id for findings in shown for finding in findings if finding)
    return show(
        request,
        repository,
        "pulls/check",
        check=check,
        pull=pull,
        options=queries.options_of(repository),
        is_current=check.is_current,
        github=f"{settings.GITHUB_URL}/{settings.GITHUB_REPO}/pull/{pull.number}"
        if pull and pull.is_on_github
        else "",
        attention=attention,
        more_attention=more,
        news=news,
        more_news=more_news,
        unchanged=effects.unchanged(),
        changes=effects.counts(),
        change=change,
        page=page,
        rows=rows,
        triages=repository.triages.all().by_result(results),
        tolerances=queries.tolerance_edits(check),
        most_rows=MOST_ROWS_ASKED if request.GET.get("rows") else MAX_ROWS,
        baseline=queries.baseline(check),
        activities=activities(check.runs),
        run_warnings=sorted({warning for run in check.runs for warning in run_warnings(run)}),
        picks=check.picks.all(),
        others=pull.checks.exclude(id=check.id).select_related("head").defer("reading")[:MAX_ROWS]
        if pull
        else [],
        **{name: form(label_suffix="") for name, form in FORMS.items()} | refused,
    )


def form_view(
    name: str, field: str
) -> Callable[[Callable[[Check, Any, User], Check]], Callable[..., HttpResponse]]:
    """A view for one of FORMS. What is refused comes back on the page, as it was typed."""

    def decorate(act: Callable[[Check, Any, User], Check]) -> Callable[..., HttpResponse]:
        @with_repository
        def view(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
            found = get_object_or_404(Check, id=pk, head__repository=repository)
            if request.method != "POST":  # the page with the refusal refreshes itself from here
                return redirect(found)
            form = FORMS[name](request.POST, label_suffix="")
            if form.is_valid():
                with blamed_on(form, field):
                    return redirect(act(found, form.cleaned_data[field], actor(request)))
            return show_check(request, repository, found, **{name: form})

        return view

    return decorate


again = form_view("form", "tests")(manual.run_again)
merged_base = form_view("merged_base_form", "commit")(pushes.state_merged_base)


@form_view("accept_form", "reason")
def accept(check: Check, reason: str, user: User) -> Check:
    accepting.accept(check, user.username, reason)
    return check


@require_POST
@with_repository
def withdraw(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(Check, id=pk, head__repository=repository)
    accepting.withdraw(found, actor(request).username)
    return redirect(found)


@require_POST
@with_repository
def approve(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(Check, id=pk, head__repository=repository)
    pushes.approve(found, actor(request).username)
    return redirect(found)

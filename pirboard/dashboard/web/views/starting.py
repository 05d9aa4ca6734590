"""Every way to start a run from the site."""

from collections.abc import Callable
from functools import wraps

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from pirboard.dashboard.accounts.models import Role
from pirboard.dashboard.catalog.models import Repository, Test
from pirboard.dashboard.catalog.names import TestName
from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.runs.dispatch import best_environment
from pirboard.dashboard.runs.models import Platform, Run
from pirboard.dashboard.runs.modes import modes_named
from pirboard.dashboard.runs.planning import specs_for_cells, specs_for_names, start_run, with_seeds
from pirboard.dashboard.runs.tracking import follow
from pirboard.dashboard.web.access import actor, needs
from pirboard.dashboard.web.forms import FilterForm, RunForm, blamed_on
from pirboard.dashboard.web.views.pages import (
    View,
    chosen_platform,
    show,
    submitted,
    with_repository,
)
from pirboard.runner import MAX_SEED, JobSpec, SetupError

REPEATS = 20

Work = tuple[str, list[JobSpec]]  # a title and its jobs


@needs(Role.MAINTAINER)
@with_repository
def new_run(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = RunForm(repository, submitted(request), request.GET.get("tests", ""))
    if form.is_valid():
        with blamed_on(form, None):
            return redirect(form.start(actor(request)))
    return show(request, repository, "new_run", form=form)


def rerun(plan: Callable[..., Work]) -> View:
    """Run what `plan` returns at the tip, and answer with a notice for the open page."""

    @require_POST
    @with_repository
    @wraps(plan)
    def view(request: HttpRequest, repository: Repository, **kwargs: int) -> HttpResponse:
        try:
            platform = best_environment(chosen_platform(request)[0], []).platform
            tip = follow(repository)
            title, specs = plan(request, repository, platform, **kwargs)
            environment = best_environment(platform, {m.name for s in specs for m in s.modes})
            user = actor(request)
            run = start_run(tip, environment, specs, title=title, origin=Run.Origin.SITE, user=user)
        except SetupError as error:
            return render(request, "web/parts/notice.html", {"error": error})
        return trigger_client_event(
            render(request, "web/parts/notice.html", {"run": run}), "refresh"
        )

    return view


@rerun
def rerun_test(request: HttpRequest, repository: Repository, platform: Platform, pk: int) -> Work:
    return work_on(request, get_object_or_404(Test, id=pk, file__repository=repository), platform)


@rerun
def repeat_test(request: HttpRequest, repository: Repository, platform: Platform, pk: int) -> Work:
    """With seeds that it has not had. A repeat under way does not count, so two clicks are one."""
    test = get_object_or_404(Test, id=pk, file__repository=repository)
    title, specs = work_on(request, test, platform)
    ended = test.results.filter(environment__platform=platform).exclude(job__run__finished_at=None)
    first = ended.aggregate(last=Max("seed", default=0))["last"] % MAX_SEED + 1
    once = [spec.model_copy(update={"retries": 0}) for spec in specs]
    return f"{title}, {REPEATS} times", with_seeds(once, first, REPEATS)


def work_on(request: HttpRequest, test: Test, platform: Platform) -> Work:
    modes = [mode.name for mode in modes_named(request.GET.getlist("mode"))]
    cells = test.cells.filter(platform=platform, mode__in=modes)
    return f"{test.file}::{test}", specs_for_cells(cells)


@rerun
def rerun_filter(request: HttpRequest, repository: Repository, platform: Platform) -> Work:
    form = FilterForm(request.GET)
    if not form.is_valid():
        raise SetupError("This filter is not valid.")
    chosen = Filter(repository, platform, **form.cleaned_data)
    title = chosen.path or "All registered tests"
    if chosen.picks_tests:
        picked = [f"matching “{chosen.q}”" if chosen.q else "", chosen.state.replace("_", " ")]
        return ", ".join(filter(None, [title, *picked])), specs_for_cells(chosen.cells())
    # Whole files, so that tests that were never collected run too.
    paths = set(chosen.files().values_list("path", flat=True))
    names = [TestName(path) for path in paths]
    return title, specs_for_names(names, paths, modes_named([chosen.mode] if chosen.mode else []))

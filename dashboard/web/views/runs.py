from django.db.models import Case, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.activity.fleet import waiting
from dashboard.progress.activity.runs import activities, files_done, outcomes_by_job, run_warnings
from dashboard.runs.explaining import queries
from dashboard.runs.jobs import leases
from dashboard.runs.models import Job
from dashboard.web.access import actor
from dashboard.web.views.pages import paged, runs_of, show, with_repository


@require_safe
@with_repository
def runs(request: HttpRequest, repository: Repository) -> HttpResponse:
    page = paged(request, runs_of(repository))
    return show(request, repository, "runs", page=page, activities=activities(page))


@require_safe
@with_repository
def run(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    run = get_object_or_404(runs_of(repository), id=pk)
    jobs = run.jobs.select_related("collection").defer("collection__log", "collection__variants")
    page = paged(request, jobs)
    outcomes = outcomes_by_job(list(page))
    return show(
        request,
        repository,
        "run",
        run=run,
        activity=activities([run])[0],
        waiting=[each for each in waiting() if each.run == run] if not run.finished_at else [],
        files_done=files_done(run),
        run_warnings=run_warnings(run),
        page=page,
        jobs=[(job, outcomes[job.id]) for job in page],
    )


@require_POST
@with_repository
def cancel(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    run = get_object_or_404(runs_of(repository), id=pk)
    leases.cancel(run, actor(request))
    return redirect(run)


@require_safe
@with_repository
def job(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    jobs = Job.objects.select_related(
        "collection", "worker", "run__commit", "run__environment__platform"
    )
    job = get_object_or_404(jobs, id=pk, run__commit__repository=repository)
    by_mode = Case(*(When(mode=mode, then=n) for n, mode in enumerate(job.run.modes)), default=0)
    results = job.results.all().brief().select_related("test")
    page = paged(request, results.order_by("test__class_name", "test__case", by_mode, "variant"))
    explanations = queries.brief().filter(job=job) if job.spec.get("explain") else []
    return show(request, repository, "job", job=job, page=page, explanations=explanations)

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.overview.target import Target
from dashboard.watch.report import sentences
from dashboard.watch.report.markdown import markdown
from dashboard.web.forms.progress import ReportForm
from dashboard.web.views.filtered import Context
from dashboard.web.views.pages import chosen_platform, show, with_repository

SPANS = (7, 30, 90)  # days


@require_safe
@with_repository
def report(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    form = ReportForm(repository, platform, request.GET)
    context: Context = {"form": form, "platform": platform, "platforms": platforms}
    if form.is_valid():
        found = form.report()
        last = found.until
        context |= {
            "report": found,
            "of_runs": list(sentences.of_runs(found)),
            "of_git": list(sentences.of_git(found)),
            "filter": found.chosen,
            "modes": [(mode, None) for mode in Target(platform).shown_with(found.chosen.mode)],
            "spans": [(n, last - timedelta(n - 1)) for n in SPANS if n <= last.toordinal()],
        }
    return show(request, repository, "report/page", **context)


@require_safe
@with_repository
def as_markdown(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = ReportForm(repository, chosen_platform(request)[0], request.GET)
    kind = "text/plain; charset=utf-8"  # which a browser shows, ready to copy
    if not form.is_valid():
        return HttpResponse(form.errors.as_text(), kind, status=400)
    return HttpResponse(markdown(form.report()), kind)

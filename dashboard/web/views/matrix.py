import posixpath
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.files import FileStatus, file_statuses
from dashboard.progress.overview.matrix import entries, rows
from dashboard.progress.overview.provenance import Provenance
from dashboard.runs.modes import all_modes
from dashboard.web.forms.filter import FilterForm
from dashboard.web.views.pages import chosen_platform, paged, show, with_repository


@require_safe
@with_repository
def matrix(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    form = FilterForm(request.GET)
    context = {"form": form, "platform": platform, "platforms": platforms}
    if form.is_valid():
        context |= contents(request, Filter(repository, platform, **form.cleaned_data))
    return show(request, repository, "matrix", **context)


def contents(request: HttpRequest, chosen: Filter) -> dict[str, Any]:
    statuses = file_statuses(chosen)
    files = list(statuses.values())
    listing: dict[str, Any]
    if chosen.picks_tests or chosen.path in statuses:
        page = paged(request, chosen.tests())
        listing = {"rows": rows(chosen, list(page)), "file": statuses.get(chosen.path)}
    else:
        chosen = replace(chosen, path=chosen.path or common_directory(files))
        page = paged(request, entries(chosen, files))
        listing = {"entries": page}
    return listing | {
        "filter": chosen,
        "page": page,
        "modes": list(all_modes()),
        "crumbs": crumbs(chosen.path),
        "files": len(files),
        "warnings": Provenance.of(chosen).warnings,
        "has_run": chosen.picks_tests or all(file.job for file in files),
    }


def common_directory(files: list[FileStatus]) -> str:
    """Start there, rather than at a list with one entry."""
    return posixpath.commonpath([posixpath.dirname(file.path) for file in files]) if files else ""


def crumbs(path: str) -> list[tuple[str, str]]:
    parts = path.split("/") if path else []
    return [(part, "/".join(parts[: index + 1])) for index, part in enumerate(parts)]

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview import matrix as grid
from dashboard.progress.overview.files import FileStatus, common_directory, file_statuses
from dashboard.progress.overview.matrix import Column
from dashboard.progress.overview.provenance import warnings_behind
from dashboard.runs.models import Platform
from dashboard.web.forms.filter import FilterForm
from dashboard.web.views.pages import chosen_platform, paged, show, with_repository

MOST_CHILDREN = 12


@require_safe
@with_repository
def matrix(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    form = FilterForm(request.GET)
    context = {"form": form, "platform": platform, "platforms": platforms}
    if form.is_valid():
        context |= contents(
            request, Filter(repository, platform, hiding=True, **form.cleaned_data), platforms
        )
    return show(request, repository, "matrix", **context)


def contents(request: HttpRequest, chosen: Filter, platforms: list[Platform]) -> dict[str, Any]:
    by_platform = request.GET.get("columns") == "platforms" and len(platforms) > 1
    columns, lead = columns_for(chosen, platforms if by_platform else [])
    order = None if request.GET.get("sort") == "name" else lead
    is_search = chosen.picks_tests and not chosen.path.endswith(".py")
    statuses = {} if is_search else file_statuses(chosen)
    files = list(statuses.values())
    if chosen.picks_tests or chosen.path in statuses:
        listing = of_tests(request, chosen, columns, order)
    else:
        chosen = replace(chosen, path=chosen.path or common_directory(statuses))
        listing = of_paths(request, chosen, files, columns, order)
    return listing | {
        "filter": chosen,
        "columns": columns,
        "lead": lead,
        "by_platform": by_platform,
        "by_name": not order,
        "crumbs": crumbs(chosen.path),
        "file": statuses.get(chosen.path),
        "files": chosen.files().count(),
        "warnings": warnings_behind(chosen.whole()),
        "has_run": chosen.picks_tests or all(file.job for file in files),
    }


def columns_for(chosen: Filter, platforms: list[Platform]) -> tuple[list[Column], Column]:
    """The columns, and the one whose work left sorts the rows."""
    mode = chosen.mode or chosen.target.mode
    if platforms:
        columns = grid.of_platforms(platforms, mode)
    else:
        columns = grid.of_modes(chosen.platform, chosen.modes)
    return columns, next(each for each in columns if each[1:] == (chosen.platform, mode))


def of_tests(
    request: HttpRequest, chosen: Filter, columns: list[Column], order: Column | None
) -> dict[str, Any]:
    tests = grid.SelectedTests(chosen, columns, order)
    page = paged(request, tests)
    children = tests.by_child()[:MOST_CHILDREN] if page.has_other_pages() else []
    return {
        "page": page,
        "rows": grid.rows(chosen, list(page), columns),
        "tests": len(tests),
        "children": children if len(children) > 1 else [],
    }


def of_paths(
    request: HttpRequest,
    chosen: Filter,
    files: list[FileStatus],
    columns: list[Column],
    order: Column | None,
) -> dict[str, Any]:
    entries = grid.entries(chosen, files, columns)
    page = paged(request, grid.most_work_first(entries, order) if order else entries)
    total = grid.total_of(entries, columns)
    return {"page": page, "entries": page, "total": total, "tests": total.tests}


def crumbs(path: str) -> list[tuple[str, str]]:
    parts = path.split("/") if path else []
    return [(part, "/".join(parts[: index + 1])) for index, part in enumerate(parts)]

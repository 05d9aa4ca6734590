"""What all pages share: the repository, the platform, paging and live refresh."""

import time
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render

from dashboard.catalog.models import Repository, Test
from dashboard.progress.activity.runs import ACTIVITY_READS, activities
from dashboard.runs.models import Environment, Platform, Run

PAGE_SIZE = 30

View = Callable[..., HttpResponse]


def with_repository(view: View) -> View:
    """An open page asks every second whether its stamp still holds, which costs one query."""

    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: int) -> HttpResponse:
        if not (repository := Repository.objects.current()):
            return render(request, "web/no_repository.html")
        if request.headers.get("Pirboard-Stamp") == stamp(repository):
            return HttpResponse(status=204)
        return view(request, repository, **kwargs)

    return wrapper


def stamp(repository: Repository) -> str:
    """A value that changes with the repository's data, and each minute, since ages do."""
    return f"{repository.id}.{repository.changes}.{int(time.time() // 60)}"


def show(request: HttpRequest, repository: Repository, name: str, **context: Any) -> HttpResponse:
    under_way = Run.objects.filter(commit__repository=repository, finished_at=None).order_by("id")
    under_way = under_way.select_related("environment").only(*ACTIVITY_READS)
    shared = {
        "repository": repository,
        "stamp": stamp(repository),
        "under_way": activities(under_way[:4]),
    }
    return render(request, f"web/{name}.html", shared | context)


def show_still(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    """A page that needs no repository, and does not refresh itself."""
    return render(
        request, f"web/{name}.html", {"repository": Repository.objects.current(), **context}
    )


def submitted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def runs_of(repository: Repository) -> QuerySet[Run]:
    runs = Run.objects.filter(commit__repository=repository)
    return runs.select_related("commit", "environment__platform", "started_by", "cancelled_by")


def test_of(repository: Repository, pk: int) -> Test:
    return get_object_or_404(
        Test.objects.select_related("file__repository__tip"), id=pk, file__repository=repository
    )


def chosen_platform(request: HttpRequest) -> tuple[Platform | None, list[Platform]]:
    """The platform in the URL, or else one that can run tests now; and all platforms."""
    platforms = list(Platform.objects.all())
    if name := request.GET.get("platform"):
        for platform in platforms:
            if platform.name == name:
                return platform, platforms
        raise Http404
    return default_platform(platforms), platforms


def default_platform(platforms: list[Platform]) -> Platform | None:
    if len(platforms) == 1:
        return platforms[0]
    online = set(Environment.objects.online().values_list("platform", flat=True))
    return min(platforms, key=lambda platform: platform.id not in online, default=None)


def paged(
    request: HttpRequest, items: Sequence[Any] | QuerySet[Any], size: int = PAGE_SIZE
) -> "Page[Any]":
    return Paginator(items, size).get_page(request.GET.get("page"))

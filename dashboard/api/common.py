"""What endpoints share: the repository, the filter and paging."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import QuerySet
from ninja import Field, Schema
from ninja.errors import HttpError
from pydantic import AfterValidator

from dashboard.catalog.models import Repository
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Platform
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.filter import FilterForm
from dashboard.web.views.pages import default_platform
from runner import SetupError

T = TypeVar("T")
Fields = dict[str, Any]


def without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("a NUL is not text")
    return text


Text = Annotated[str, AfterValidator(without_nul)]


def current_repository() -> Repository:
    if repository := Repository.objects.current():
        return repository
    raise HttpError(404, "No repository is tracked yet.")


def platform_named(name: str) -> Platform:
    known = {platform.name: platform for platform in Platform.objects.all()}
    if name not in known:
        raise SetupError(f"There is no such platform. Choose from: {'; '.join(known)}.")
    return known[name]


class Page(Schema, Generic[T]):
    count: int
    items: list[T]


class Paged(Schema):
    page: int = Field(1, ge=1, le=10**6)
    page_size: int = Field(50, ge=1, le=500)

    def of(
        self,
        items: Sequence[Any] | QuerySet[Any],
        fill: Callable[[list[Any]], Iterable[Any]] = list,
    ) -> Fields:
        """`fill` adds what is worth fetching only for one page."""
        count = items.count() if isinstance(items, QuerySet) else len(items)
        own = items[(self.page - 1) * self.page_size : self.page * self.page_size]
        return {"count": count, "items": list(fill(list(own) if count else []))}


class OnPlatform(Schema):
    platform: str = Field("", description="By default, one that is online.")

    def chosen_platform(self) -> Platform | None:
        if self.platform:
            return platform_named(self.platform)
        return default_platform(list(Platform.objects.all()))


class Filtered(OnPlatform):
    path: str = Field("", description="A directory or a file.")
    q: str = Field("", description="As in the search box, such as `pir:blocked dir:prim`.")
    mode: str = ""
    state: str = ""

    def chosen(self, mode: str = "") -> Filter:
        """`mode` is the default, where an answer is about one."""
        form = FilterForm(self.model_dump() | {"mode": self.mode or mode})
        return Filter(current_repository(), self.chosen_platform(), **cleaned(form))


class PagedOnPlatform(OnPlatform, Paged):
    pass


class Listing(Filtered, Paged):
    pass

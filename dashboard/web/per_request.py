from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

from django.http import HttpRequest
from django.template import RequestContext

T = TypeVar("T")


def once_per_request(read: Callable[[RequestContext], T]) -> Callable[[RequestContext], T]:
    """For what a template tag reads from the database, however often a page uses the tag."""

    @wraps(read)
    def kept(context: RequestContext) -> T:
        found = vars(context.request).setdefault("read_by_tags", {})
        if read not in found:
            found[read] = read(context)
        return cast(T, found[read])

    return kept


def asked(request: HttpRequest) -> dict[str, dict[str, str]]:
    """The query, for templates. Each look for what `request.GET` lacks would cost them 0.1 ms."""
    return {"asked": defaultdict(str, request.GET.items())}  # type: ignore[arg-type]

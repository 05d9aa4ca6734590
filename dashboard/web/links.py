from functools import lru_cache
from urllib.parse import urlencode

from django.urls import reverse


def link(name: str, *args: int | str, **query: object) -> str:
    """A page's URL, with those parts of the query that have a value."""
    return _path(name, args) + _query(tuple((k, str(value)) for k, value in query.items() if value))


# A matrix has hundreds of links, most of them nearly alike.
@lru_cache(maxsize=1024)
def _path(name: str, args: tuple[int | str, ...]) -> str:
    return reverse(name, args=args)


@lru_cache(maxsize=1024)
def _query(pairs: tuple[tuple[str, str], ...]) -> str:
    return f"?{urlencode(pairs)}" if pairs else ""

from functools import lru_cache
from urllib.parse import urlencode

from django.urls import reverse

ANY_ID = 987654321  # reversed once for all ids


def link(name: str, *args: int | str, **query: object) -> str:
    """A page's URL, with those parts of the query that have a value."""
    is_by_id = len(args) == 1 and isinstance(args[0], int)
    path = (
        _path(name, (ANY_ID,)).replace(str(ANY_ID), str(args[0])) if is_by_id else _path(name, args)
    )
    return path + _query(tuple((k, str(value)) for k, value in query.items() if value))


# A matrix has hundreds of links, most of them nearly alike.
@lru_cache(maxsize=1024)
def _path(name: str, args: tuple[int | str, ...]) -> str:
    return reverse(name, args=args)


@lru_cache(maxsize=1024)
def _query(pairs: tuple[tuple[str, str], ...]) -> str:
    return f"?{urlencode(pairs)}" if pairs else ""

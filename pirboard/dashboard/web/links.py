from urllib.parse import urlencode

from django.urls import reverse


def link(name: str, *args: int, **query: object) -> str:
    """A page's URL, with those parts of the query that have a value."""
    given = urlencode({key: str(value) for key, value in query.items() if value})
    return reverse(name, args=args) + (f"?{given}" if given else "")

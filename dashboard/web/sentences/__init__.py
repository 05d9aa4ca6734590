"""Puts our own English sentences into the reader's language.

Workers and checks store sentences before anyone reads them, and the terminal and GitHub get the
same ones. So the layers below speak English, and a page looks each sentence up among patterns.
"""

import re
from functools import cache, lru_cache

from django.utils.translation import get_language, gettext

from pirboard.dashboard.web.sentences import checks, results, site

PATTERNS = (*results.PATTERNS, *checks.PATTERNS, *site.PATTERNS)
PLACEHOLDER = re.compile(r"%\((\w+)\)s")
NUMBER = r"[\d,]+"
MAX_LENGTH = 1000  # a longer text stays English


def said(text: object) -> str:
    """What fits no pattern stays as it is."""
    language = get_language()
    return str(text or "") if language == "en" else _said(str(text or ""), language)


@lru_cache(maxsize=4096)
def _said(text: str, language: str) -> str:
    if not text or len(text) > MAX_LENGTH:
        return text
    head, *rest = re.split(r"(?<=\.) (?=[A-Z])", text, maxsplit=1)
    if rest and (first := _matched(head)) and not _matched(text, whole=True):
        return f"{first} {said(rest[0])}".replace("。 ", "。")
    return _matched(text) or " ".join([head, *map(said, rest)])


def _matched(text: str, whole: bool = False) -> str | None:
    """With `whole`, only by a pattern that has several sentences itself."""
    for pattern, regex in _regexes():
        if (not whole or ". " in pattern) and (match := regex.fullmatch(text)):
            values = {name: _filled(name, value) for name, value in match.groupdict().items()}
            return gettext(pattern) % values
    return None


def _filled(name: str, value: str) -> str:
    """A placeholder named `said…` holds a sentence of ours, and `parts` a list of them."""
    if name == "parts":
        return gettext(", ").join(map(said, value.split(", ")))
    return said(value) if name.startswith("said") else value


@cache
def _regexes() -> list[tuple[str, re.Pattern[str]]]:
    """The one with most words of its own goes first."""
    ordered = sorted(PATTERNS, key=lambda pattern: -len(PLACEHOLDER.sub("", pattern)))
    return [(pattern, re.compile(_regex(pattern), re.S)) for pattern in ordered]


def _regex(pattern: str) -> str:
    """`n` and `m` are numbers, `(s)` may be there or not, and so may a last full stop."""
    pieces = PLACEHOLDER.split(pattern)
    pieces[::2] = [re.escape(words).replace(r"\(s\)", "s?") for words in pieces[::2]]
    pieces[1::2] = [f"(?P<{n}>{NUMBER if n in ('n', 'm') else '.+?'})" for n in pieces[1::2]]
    return "".join(pieces) + ("?" if pattern.endswith(".") else "")

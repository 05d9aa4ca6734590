"""The search language: words, and filters such as `pir:blocked -dir:xpu error:"grad name"`."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from difflib import get_close_matches
from functools import reduce
from itertools import islice
from operator import or_
from typing import NamedTuple

from django.conf import settings
from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from dashboard.catalog.names import FAMILIES
from dashboard.history.subjects import pull_number
from dashboard.progress.filtering import pasted
from dashboard.progress.overview.week import WeeklyChange
from dashboard.runs.states import State
from runner import SetupError

MAX_TERMS = 40
QUOTES = '["“”＂]'
BEHIND = "behind"  # measured before the tip
CHECKS_VALUES = {"checked": True, "unchecked": False, "unknown": None}
KEYS = ("dir", "op", "error", "pr", "family", "is", "values", "campaign", "triage", "owner")
TRIAGE = {
    "new": gettext_lazy("new"),
    "known": gettext_lazy("known"),
    "wont_fix": gettext_lazy("won't fix"),
}
TERM = re.compile(r'(?P<minus>-(?=[^\W\d]|"))?(?P<value>"[^"]*"?|\S+)\s*')
FILTER = re.compile(
    r'(?P<minus>-)?(?P<key>[a-z][\w-]*):(?!:)(?P<space> ?)(?P<value>"[^"]*"?|\S*)\s*', re.I
)
LAST_FILTER = re.compile(r'\s-?([a-z][\w-]*):(?:"[^"]*"|[^\s:"]+)$', re.I)


class Term(NamedTuple):
    key: str  # one of KEYS, a mode, or empty for a word
    values: tuple[str, ...]  # any of which will do
    negated: bool = False

    @property
    def is_word(self) -> bool:
        return not self.key and not self.negated

    def holds(self, condition: Callable[[str, str], Q]) -> Q:
        """`condition` says what a key and one value mean."""
        either = reduce(or_, (condition(self.key, value) for value in self.values))
        return ~either if self.negated else either


def parse(text: str, modes: Collection[str]) -> list[Term]:
    # A Chinese input method gives full-width colons and curly quotes.
    parts = re.split(QUOTES, text)
    parts[::2] = [unicodedata.normalize("NFKC", outside) for outside in parts[::2]]
    text = '"'.join(parts).strip()
    if (pr := pull_number(text)) and "/" in text:  # a pasted address
        return [Term("pr", (str(pr),))]
    terms = list(islice(terms_of(pasted.MARGIN.sub("", text, 1), modes), MAX_TERMS + 1))
    if len(terms) > MAX_TERMS:
        raise SetupError(_("A search can have at most %(count)s words.") % {"count": MAX_TERMS})
    return terms


def terms_of(text: str, modes: Collection[str]) -> Iterator[Term]:
    keys, in_prose = {*KEYS, *modes}, False
    while text:
        line, filters = without_last_filters(text, keys)
        found = FILTER.match(text)
        if name := pasted.named_test(line):
            yield Term("", (name,))
            text = filters
        elif pasted.ERROR_START.match(text):
            yield Term("error", (line,))
            text = filters
        # In a sentence such as "no kernel for op: sum", a key is a word like any other.
        elif found and (key := found["key"].lower()) in (
            modes if in_prose and found["space"] else keys
        ):
            yield filter_term(key, found["value"], bool(found["minus"]))
            text = text[found.end() :]
        elif found := TERM.match(text):
            word, text, in_prose = found["value"].strip('"'), text[found.end() :], True
            if word.strip() and word not in (f"[{mode}]" for mode in modes):
                yield Term("", (word,), bool(found["minus"]))


def without_last_filters(text: str, keys: Collection[str]) -> tuple[str, str]:
    """A pasted line runs to the end of the search, but for any filters that were typed after it."""
    line = text
    while (found := LAST_FILTER.search(line)) and found[1].lower() in keys:
        line = line[: found.start()].rstrip()
    return line, text[len(line) :].lstrip()


def misspelt_filter(terms: Iterable[Term], modes: Collection[str]) -> str:
    """A hint, for a search that found nothing and has a word such as `pri:blocked`."""
    typed = (FILTER.match(term.values[0]) for term in terms if not term.key)
    for key in (found["key"].lower() for found in typed if found and found["value"]):
        problem = _("There is no filter “%(key)s:”, so it was taken as text.") % {"key": key}
        return f"{problem} {choices(key, [*modes, *KEYS])}"
    return ""


def filter_term(key: str, value: str, negated: bool) -> Term:
    typed = [value.strip('"')] if key == "error" else value.strip('"').split(",")
    if not (values := [each.strip() for each in typed if each.strip()][:MAX_TERMS]):
        raise SetupError(_("“%(key)s:” needs a value after the colon.") % {"key": key})
    if key in ("pr", "campaign"):
        values = [number(key, each) for each in values]
    elif key not in ("dir", "op", "error", "owner"):
        values = [one_of(key, each) for each in values]
    return Term(key, tuple(values), negated)


def number(key: str, typed: str) -> str:
    if not re.fullmatch(r"#?\d{1,9}", typed, re.ASCII):
        raise SetupError(_("“%(key)s:” needs a number.") % {"key": key})
    return typed.removeprefix("#")


def one_of(key: str, typed: str) -> str:
    """The value that was typed, by its name or by its label in any language of the site."""
    labels = dict(
        State.choices + ([*WeeklyChange.choices, (BEHIND, BEHIND)] if key == "is" else [])
    )
    labels = FAMILIES if key == "family" else labels
    labels = {name: name for name in CHECKS_VALUES} if key == "values" else labels
    labels = dict(TRIAGE) if key == "triage" else labels
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            for name, label in labels.items():
                if squeezed(typed) in (squeezed(name), squeezed(str(label))):
                    return name
    problem = _("“%(key)s:” cannot be “%(value)s”.") % {"key": key, "value": typed}
    raise SetupError(f"{problem} {choices(typed.lower(), labels)}")


def squeezed(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.lower())


def choices(typed: str, known: Iterable[str]) -> str:
    if close := get_close_matches(typed, list(known), n=1, cutoff=0.7):
        return _("Did you mean “%(word)s”?") % {"word": close[0]}
    return _("Choose from %(words)s.") % {"words": ", ".join(known)}


def about_error(cause: str) -> str:
    """A search that finds this cause. A term cannot hold a quote, so it is split at those."""
    parts = [part.strip() for part in re.split(QUOTES, cause[:500])]
    return " ".join([f'error:"{part}"' for part in parts if part][:MAX_TERMS])

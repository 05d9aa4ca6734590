"""The search language: words, and filters such as `pir:blocked -dir:xpu error:"grad name"`."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from dashboard.catalog.names import FAMILIES
from dashboard.history.subjects import pull_number
from dashboard.progress.overview.week import WeeklyChange
from dashboard.runs.states import State
from runner import SetupError

MAX_TERMS = 40
BEHIND = "behind"  # measured before the tip
CHECKS_VALUES = {"checked": True, "unchecked": False, "unknown": None}
KEYS = ("dir", "op", "error", "pr", "family", "is", "values", "campaign", "triage", "owner")
TRIAGE = {
    "new": gettext_lazy("new"),
    "known": gettext_lazy("known"),
    "wont_fix": gettext_lazy("won't fix"),
}
# Not `Class::method`, `file.py:12` or `ValueError:`, which people paste.
TERM = re.compile(
    r'(-(?=[\w"]))?(?:([a-z][\w-]*)(?<!\werror)(?<!exception):(?!:) ?)?("[^"]*"?|\S+)?', re.I
)


class Term(NamedTuple):
    key: str  # one of KEYS, a mode, or empty for a word
    values: tuple[str, ...]  # any of which will do
    negated: bool


def parse(text: str, modes: Collection[str]) -> list[Term]:
    # A Chinese input method gives full-width colons and curly quotes.
    parts = re.split('["“”＂]', text)
    parts[::2] = [unicodedata.normalize("NFKC", outside) for outside in parts[::2]]
    text = '"'.join(parts)
    if (pr := pull_number(text)) and "/" in text:  # a pasted address
        return [Term("pr", (str(pr),), False)]
    terms = []
    for minus, key, value in TERM.findall(text):
        if key:
            terms.append(filter_term(key.lower(), value, modes, bool(minus)))
        else:
            words = value.strip('"').split("::")
            terms += [Term("", (word,), bool(minus)) for word in words if word]
    if len(terms) > MAX_TERMS:
        raise SetupError(_("A search can have at most %(count)s words.") % {"count": MAX_TERMS})
    return terms


def filter_term(key: str, value: str, modes: Collection[str], negated: bool) -> Term:
    if key not in (*KEYS, *modes):
        problem = _("There is no filter “%(key)s:”. To search for such text, put it in quotes.")
        raise SetupError(f"{problem % {'key': key}} {choices(key, [*modes, *KEYS])}")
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
    """The value that was typed, by its name or by its label in the reader's language."""
    labels = dict(
        State.choices + ([*WeeklyChange.choices, (BEHIND, BEHIND)] if key == "is" else [])
    )
    labels = FAMILIES if key == "family" else labels
    labels = {name: name for name in CHECKS_VALUES} if key == "values" else labels
    labels = dict(TRIAGE) if key == "triage" else labels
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
    parts = [part.strip() for part in re.split('["“”＂]', cause[:500])]
    return " ".join([f'error:"{part}"' for part in parts if part][:MAX_TERMS])

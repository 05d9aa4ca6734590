"""Finds the causes that a pasted error stands for, by dropping from it what a cause drops."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from runner import causes

DISTINCTIVE = 20  # characters of a message that tell it apart without its exception
EXCEPTION = re.compile(r"^[\w.]+:(?!:) ?")
# How Paddle, Python and shells describe the signal that a cause names.
SIGNALS = {
    "SIGSEGV": "segmentation fault|segfault",
    "SIGABRT": r"process abort signal|python error: aborted|aborted \(core dumped",
    "SIGFPE": "erroneous arithmetic operation|floating point exception",
    "SIGILL": "illegal instruction",
    "SIGBUS": "bus error|access to an undefined portion",
}


class Cause(NamedTuple):
    """Each field is folded."""

    whole: str
    said: str  # without its place
    message: str  # without its exception too


def folded(text: str) -> str:
    """Without the case, quotes and spacing, which change on the way through a search box."""
    return " ".join(re.sub('["“”]', " ", unicodedata.normalize("NFKC", text)).casefold().split())


@lru_cache(maxsize=20_000)
def parts_of(cause: str) -> Cause:
    said = folded(causes.PLACE.sub("", cause))
    return Cause(folded(cause), said, EXCEPTION.sub("", said) if ": " in said else "")


def causes_meant(text: str, known: Collection[str]) -> list[str]:
    """Those of the most exact reading that finds any."""
    for fits in readings(text):
        if found := {cause: fit for cause in known if (fit := fits(parts_of(cause)))}:
            best = max(found.values())
            return [cause for cause, fit in found.items() if fit == best]
    return []


def readings(text: str) -> Iterator[Callable[[Cause], int]]:
    """Each says how well a cause fits, with 0 for not at all."""
    if not (typed := folded(text).removesuffix("...")):
        return
    yield lambda cause: typed in cause.whole
    if is_a_cause(text):
        return
    plain = folded(causes.without_particulars(text)).removesuffix("...")
    message = EXCEPTION.sub("", plain)
    yield lambda cause: has_words(cause.whole, plain)
    # The text may run on past what a cause keeps, or be a whole traceback.
    yield lambda cause: len(cause.message) * has_words(plain, cause.said)
    # to_static raises an error again under another class.
    yield lambda cause: len(message) >= DISTINCTIVE and has_words(cause.whole, message)
    yield lambda c: len(c.message) * (len(c.message) >= DISTINCTIVE and has_words(plain, c.message))
    signals = tuple(
        name.lower()
        for name, words in SIGNALS.items()
        if re.search(rf"{words}|\*\*\* {name}", typed, re.I)
    )
    yield lambda cause: is_crash_in(cause, typed, signals)
    yield lambda cause: cause.whole.startswith(signals)


def is_a_cause(text: str) -> bool:
    """Copied from the site, so it is no other cause, even once its own has been mended."""
    return causes.PLACE.search(text) is not None


def is_crash_in(cause: Cause, typed: str, signals: tuple[str, ...]) -> bool:
    _, is_crash, frame = cause.whole.partition(" in ")
    return bool(is_crash) and cause.whole.startswith(signals or "sig") and f"{frame}(" in typed


def has_words(text: str, part: str) -> bool:
    """Whether `part` is in the text, and no N of it is only the start or the end of a word."""
    start, end = r"(?<![a-z])" * part.startswith("n "), r"(?![a-z])" * part.endswith((" n", "_n"))
    return bool(part) and part in text and bool(re.search(f"{start}{re.escape(part)}{end}", text))

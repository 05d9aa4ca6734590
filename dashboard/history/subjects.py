"""What a commit's subject says about its pull request."""

import re
import unicodedata
from typing import NamedTuple

TYPED_NUMBER = re.compile(r"(?:PR ?#?|#)?(?P<number>[1-9]\d{0,6})", re.I)
ADDRESS = re.compile(
    r"(?:https?://[^/\s]+|[\w.-]*github\.com)/(?P<repository>\S+?)"
    r"/pull/(?P<number>[1-9]\d{0,6})(?:[/?#]\S*)?",
    re.I,
)
SQUASHED = re.compile(r"\(\s*#(\d{1,9})\s*\)\.?\s*$", re.ASCII)
MERGED = re.compile(r"Merge pull request #(\d{1,9})\b", re.ASCII)
MENTIONED = re.compile(r"(?:#|\bPR ?)(\d{1,9})\b", re.ASCII | re.I)
TAG = re.compile(r"\s*[\[【]([^\[\]【】]*)[\]】]")
# `No.39`, `No.3、4` and `part 2`, but not the digits of `Dy2St` or `Hackathon 5th`.
TASK_NUMBER = re.compile(
    r"\b(?:no\b\.?|no(?=\d)|part|task)\s*[a-z]?-?\d.*|(?:^|\s)[a-z]?-?\d[\d\W]*$", re.I
)
MAX_TAG = 100


class CommitSubject(NamedTuple):
    title: str  # without its own number
    pr: int | None
    is_revert: bool
    reverts: int | None
    series: list[str]

    @classmethod
    def parse(cls, subject: str) -> "CommitSubject":
        text = unicodedata.normalize("NFKC", subject)  # full-width brackets and digits
        number = SQUASHED.search(text) or MERGED.match(text)
        title = SQUASHED.sub("", subject).strip()
        tags, rest = _tags(SQUASHED.sub("", text))
        is_revert = rest.lower().startswith("revert") or "revert" in map(str.lower, tags)
        undone = MENTIONED.findall(rest) if is_revert else []
        pr = int(number[1]) if number else None
        return cls(title, pr, is_revert, int(undone[-1]) if undone else None, tags)


def _tags(text: str) -> tuple[list[str], str]:
    tags = {}
    while match := TAG.match(text):
        text = text[match.end() :]
        if name := " ".join(TASK_NUMBER.sub("", match[1]).split()).strip("-:,. ")[:MAX_TAG]:
            tags[series_key(name)] = name
    return list(tags.values()), text.strip()


def series_key(name: str) -> str:
    """A key for a tag that is the same for `[Dy2St]`, `dy2st` and `Dy2 St`."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).strip("[]【】")


def pull_number(typed: str) -> int | None:
    text = unicodedata.normalize("NFKC", typed).strip()
    match = TYPED_NUMBER.fullmatch(text) or ADDRESS.fullmatch(text)
    return int(match["number"]) if match else None


def pull_repository(typed: str) -> str:
    """The owner and the name in a pull request's address. Empty for anything else."""
    match = ADDRESS.fullmatch(unicodedata.normalize("NFKC", typed).strip())
    return match["repository"] if match else ""

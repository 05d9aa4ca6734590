"""CMake's values are strings. Two characters that no list contains mark the uncertain ones."""

import re
from collections.abc import Iterable

UNKNOWN = "\x00"  # stands for text that cannot be known, such as a program's output
MAYBE = "\x01"  # starts an item that is in its list only if an unknown condition holds
MAX_LENGTH = 1_000_000
MAX_STEPS = 500_000  # for one folder. Paddle's longest list takes about 30,000
CHARACTERS_PER_STEP = 2000
MAX_MATCHING_STEPS = 200_000
REGEX_PART = re.compile(r"\[\^?.[^]]*]|\\.|{", re.S)
REPEATED_GROUP = re.compile(r"(?<!\\)\)[*+]")


class TooComplex(Exception):
    """Following the list would take too long."""


class NotFollowed(Exception):
    """A command is malformed, or is of a kind that this reader does not know."""


class Budget:
    """A pull request can supply a list, so the work of following one is bounded."""

    def __init__(self) -> None:
        self.left = MAX_STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooComplex


def items(value: str) -> list[str]:
    return [item for item in value.split(";") if item]


def is_uncertain(value: str) -> bool:
    return UNKNOWN in value or MAYBE in value


def unmarked(value: str) -> str:
    return value.replace(MAYBE, "")


def either(values: Iterable[str]) -> str:
    """One value for several of which just one holds. An item that some lack is marked."""
    lists = [dict.fromkeys(items(value)) for value in values]
    every = dict.fromkeys(unmarked(item) for one in lists for item in one)
    common = set(every).intersection(*lists)
    return ";".join(item if item in common else MAYBE + item for item in every)


def pattern_for(regex: str, subject: str, budget: Budget) -> re.Pattern[str] | None:
    """None if it is unknown, or if matching it against the subject might never finish."""
    repeats = regex.count("*") + regex.count("+")
    choices = 2 ** (regex.count("?") + min(regex.count("|"), regex.count("(")) * 3)
    at_worst = choices * len(subject) ** min(repeats + 1, 40) // (10 * CHARACTERS_PER_STEP)
    if at_worst > MAX_MATCHING_STEPS or is_uncertain(regex) or REPEATED_GROUP.search(regex):
        return None
    budget.spend(at_worst + len(regex) // 20)
    try:
        return re.compile(REGEX_PART.sub(_in_pythons_syntax, regex), re.S)
    except (re.error, RecursionError):
        return None


def _in_pythons_syntax(part: re.Match[str]) -> str:
    """To CMake, `\\d` is the letter d, `{` is itself, and so is a backslash in brackets."""
    if part[0][0] == "[":
        return "[" + re.sub(r"[\\[&~|]", r"\\\g<0>", part[0][1:])
    return re.escape(part[0][-1])

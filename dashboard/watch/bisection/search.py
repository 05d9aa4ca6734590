"""Chooses the next commit to test. Commits are positions here, and nothing is read or run."""

from collections.abc import Mapping
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple


class Mark(Enum):
    GOOD = auto()
    BAD = auto()
    OTHER_FAILURE = auto()  # it fails, but not as the bad end does
    UNTESTABLE = auto()
    FLAKY = auto()


class UntestableRange(NamedTuple):
    """A good commit and a later bad one, with only untestable commits between them."""

    good: int
    bad: int


def narrow(marks: Mapping[int, Mark], may_skip_more: bool = True) -> int | UntestableRange:
    """The position to test, or the answer. The first and the last position must have marks.

    Another failure may have come and gone before the one that is sought, so the search first looks
    above it. Only if the test never recovers does it go back to where that other failure began.
    """

    def marked(*kinds: Mark) -> list[int]:
        return [position for position, mark in marks.items() if mark in kinds]

    bad = min(marked(Mark.BAD))
    below = max(each for each in marked(Mark.GOOD, Mark.OTHER_FAILURE) if each < bad)
    good = max(each for each in marked(Mark.GOOD) if each < bad)
    first_failure = min(each for each in marked(Mark.BAD, Mark.OTHER_FAILURE) if each > good)
    for low, high in [(below, bad), (good, first_failure)]:
        untested = [position for position in range(low + 1, high) if position not in marks]
        if untested and may_skip_more:
            return middle_of_longest_stretch(untested)
        if untested:
            return UntestableRange(good, bad)
    return UntestableRange(good, first_failure)


def middle_of_longest_stretch(positions: list[int]) -> int:
    """Untestable commits come in runs, so this keeps away from the ones that are known."""
    stretches = groupby(enumerate(positions), lambda pair: pair[1] - pair[0])
    longest = max(([position for _, position in pairs] for _, pairs in stretches), key=len)
    return longest[len(longest) // 2]

"""The conditions of `if` and `while`, with three values: true, false, and None for unknown."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from runner.upstream.cmake.syntax import Quoted
from runner.upstream.cmake.values import (
    MAYBE,
    UNKNOWN,
    Budget,
    NotFollowed,
    is_uncertain,
    items,
    pattern_for,
)

Truth = bool | None
TRUE = {"1", "ON", "YES", "TRUE", "Y"}
FALSE = {"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")
ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "EQUAL": operator.eq,
    "LESS": operator.lt,
    "GREATER": operator.gt,
    "LESS_EQUAL": operator.le,
    "GREATER_EQUAL": operator.ge,
}
BINARY = {f"{kind}{order}" for kind in ("", "STR", "VERSION_") for order in ORDERS}
BINARY |= {"MATCHES", "IN_LIST", "IS_NEWER_THAN", "PATH_EQUAL"}
UNARY = {"DEFINED", "TEST", "COMMAND", "EXISTS", "IS_DIRECTORY"}
UNARY |= {"TARGET", "POLICY", "IS_ABSOLUTE", "IS_SYMLINK"}
RESULTS = {True: Quoted("1"), False: Quoted("0"), None: Quoted(UNKNOWN)}


class Context(Protocol):
    budget: Budget

    def get(self, name: str) -> str | None: ...

    def set_matches(self, match: re.Match[str] | None) -> None: ...

    def holds(self, predicate: str, subject: str) -> Truth:
        """The answer to a test with one operand, such as `EXISTS path`."""


def evaluate(words: Sequence[str], context: Context) -> Truth:
    """In CMake's order: brackets, tests, comparisons, NOT, and then AND and OR from the left."""
    if len(words) == 1:
        return _truth(words[0], context)
    if len(words) == 2 and words[0] in UNARY:  # asked of every name on the white lists
        return context.holds(*words)
    words = _without_brackets(words, context)
    words = _reduced(words, UNARY, False, lambda _, key, word: context.holds(key, word))
    words = _reduced(words, BINARY, True, lambda *parts: _compare(context, *parts))
    words = _reduced(words, {"NOT"}, False, lambda _, __, word: _not(_truth(word, context)))
    words = _reduced(words, {"AND", "OR"}, True, lambda *parts: _combine(context, *parts))
    if len(words) > 1:
        raise NotFollowed
    return _truth(words[0], context) if words else False


def _without_brackets(words: Sequence[str], context: Context) -> list[str]:
    levels: list[list[str]] = [[]]
    for word in words:
        if type(word) is Quoted or word not in ("(", ")"):
            levels[-1].append(word)
        elif word == "(":
            levels.append([])
        else:
            inner = levels.pop()
            levels[-1].append(RESULTS[evaluate(inner, context)])
    return levels[0]


def _reduced(
    words: Sequence[str], keywords: set[str], has_left: bool, apply: Callable[..., Truth]
) -> Sequence[str]:
    """The words, with each keyword and its operands replaced by their result."""
    if keywords.isdisjoint(words):
        return words
    done: list[str] = []
    rest = iter(words)
    for word in rest:
        is_keyword = word in keywords and type(word) is not Quoted
        if is_keyword and (right := next(rest, None)) is not None:
            if has_left and not done and word != "MATCHES":
                raise NotFollowed
            left = done.pop() if has_left and done else Quoted()
            word = RESULTS[apply(left, word, right)]
        done.append(word)
    return done


def _not(truth: Truth) -> Truth:
    return None if truth is None else not truth


def _combine(context: Context, left: str, keyword: str, right: str) -> Truth:
    both, deciding = (_truth(left, context), _truth(right, context)), keyword == "OR"
    return deciding if deciding in both else None if None in both else not deciding


def _truth(word: str, context: Context) -> Truth:
    if is_uncertain(word):
        return None
    if word.upper() in TRUE or _is_false(word):
        return word.upper() in TRUE
    if NUMBER.fullmatch(word):
        return float(word) != 0
    value = "" if type(word) is Quoted else context.get(word) or ""
    return None if is_uncertain(value) else not _is_false(value)


def _is_false(value: str) -> bool:
    return value.upper() in FALSE or value.endswith("-NOTFOUND")


def _operand(word: str, context: Context) -> str:
    value = None if type(word) is Quoted else context.get(word)
    return word if value is None else value


def _compare(context: Context, left: str, keyword: str, right: str) -> Truth:
    left = _operand(left, context)
    if is_uncertain(left) or is_uncertain(right):
        return None
    if keyword == "IN_LIST":
        listed = items(context.get(right) or "")
        may_be = MAYBE + left in listed or any(UNKNOWN in item for item in listed)
        return True if left in listed else None if may_be else False
    if keyword == "MATCHES":
        if not (pattern := pattern_for(right, left, context.budget)):
            return None
        context.set_matches(match := pattern.search(left))
        return bool(match)
    right = _operand(right, context)
    order = ORDERS.get(keyword.removeprefix("STR").removeprefix("VERSION_"))
    if is_uncertain(right) or not order:
        return None
    if keyword.startswith("STR"):
        return order(left, right)
    if keyword.startswith("VERSION_"):
        return order(_version(left), _version(right))
    first, second = NUMBER.match(left), NUMBER.match(right)
    return bool(first and second and order(float(first[0]), float(second[0])))


def _version(text: str) -> list[int]:
    digits = re.split(r"[^\d.]", text)[0].split(".")
    return [int(part or 0) for part in [*digits, *"0000"][:4]]

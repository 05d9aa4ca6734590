"""The variables of one folder or one function call."""

import re
from collections.abc import Iterable

from runner.upstream.cmake.syntax import Argument, Quoted, Template
from runner.upstream.cmake.values import (
    CHARACTERS_PER_STEP,
    MAX_LENGTH,
    UNKNOWN,
    Budget,
    TooComplex,
    either,
    items,
)

Variables = dict[str, str]


class CmakeScope:
    """Notes which variables are read, since a result can be reused while those stay the same."""

    def __init__(
        self, variables: Variables, varying: re.Pattern[str] | None, budget: Budget
    ) -> None:
        self.variables, self.budget = variables, budget
        self.varying = varying  # matches the unset variables whose value is unknown, not empty
        self.read: set[str] = set()
        self.for_parent: Variables = {}
        self.for_cache: Variables = {}

    def child(self, budget: Budget) -> "CmakeScope":
        budget.spend(1 + len(self.variables) // 200)
        return CmakeScope(self.variables.copy(), self.varying, budget)

    def get(self, name: str) -> str | None:
        self.read.add(name)
        value = self.variables.get(name)
        if value is None:
            is_unknown = UNKNOWN in name or (self.varying and self.varying.fullmatch(name))
            return UNKNOWN if is_unknown else None
        if len(value) > CHARACTERS_PER_STEP:
            self.budget.spend(len(value) // CHARACTERS_PER_STEP)
        return value

    def items(self, name: str) -> list[str]:
        return items(self.get(name) or "")

    def assign(self, name: str, *values: str) -> None:
        self.variables[name] = value = ";".join(values)
        if len(value) > MAX_LENGTH:
            raise TooComplex

    def set_matches(self, match: re.Match[str] | None) -> None:
        groups = [match[0], *match.groups("")] if match else []
        for number, text in enumerate([*groups, *[""] * 10][:10]):
            self.variables[f"CMAKE_MATCH_{number}"] = text

    def expand(self, arguments: Iterable[Argument]) -> list[str]:
        words: list[str] = []
        for argument in arguments:
            if argument.words is not None:
                words += argument.words
            elif argument.is_quoted:
                words.append(Quoted(self._filled(argument.parts)))
            elif text := self._filled(argument.parts):
                words += items(text) if ";" in text else (text,)
                if len(words) > MAX_LENGTH // 10:
                    raise TooComplex
        return words

    def _filled(self, template: Template) -> str:
        text = ""
        for part in template:
            if isinstance(part, str):
                text += part
            elif not part.is_environment:  # CI's own variables count as unset
                name = part.name if isinstance(part.name, str) else self._filled(part.name)
                text += self.get(name) or ""
                if len(text) > MAX_LENGTH:
                    raise TooComplex
        return text

    def merge(self, outcomes: list[Variables]) -> list[str]:
        """Go on from several states of which just one holds. Returns the names that differ."""
        first, *others = outcomes
        differing = sorted({name for other in others for name, _ in first.items() ^ other.items()})
        self.read.update(differing)
        sizes = (len(one.get(name, "")) for one in outcomes for name in differing)
        self.budget.spend(len(first) // 20 + sum(sizes) // 200)
        merged = {name: either(one.get(name, "") for one in outcomes) for name in differing}
        self.variables = first | merged
        return differing

    def absorb(self, read: Iterable[str], for_parent: Variables, for_cache: Variables) -> None:
        """Take over what a function or a folder below this scope read and passed up."""
        self.read.update(read)
        self.variables |= for_cache | for_parent
        self.for_cache |= for_cache

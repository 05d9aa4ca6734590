"""The variables of one folder or one function call."""

import re
from collections.abc import Iterable

from runner.upstream.cmake.syntax import Argument, Quoted, Template
from runner.upstream.cmake.values import MAX_LENGTH, UNKNOWN, TooComplex, either, items

Variables = dict[str, str]


class CmakeScope:
    """Notes which variables are read, since a result can be reused while those stay the same."""

    def __init__(self, variables: Variables, varying: re.Pattern[str] | None) -> None:
        self.variables = variables
        self.varying = varying  # matches the unset variables whose value is unknown, not empty
        self.read: set[str] = set()
        self.for_parent: Variables = {}
        self.for_cache: Variables = {}

    def child(self) -> "CmakeScope":
        return CmakeScope(self.variables.copy(), self.varying)

    def get(self, name: str) -> str | None:
        self.read.add(name)
        value = self.variables.get(name)
        if value is None and (UNKNOWN in name or (self.varying and self.varying.fullmatch(name))):
            return UNKNOWN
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
        merged = {name: either(one.get(name, "") for one in outcomes) for name in differing}
        self.variables = first | merged
        return differing

    def absorb(self, read: Iterable[str], for_parent: Variables, for_cache: Variables) -> None:
        """Take over what a function or a folder below this scope read and passed up."""
        self.read.update(read)
        self.variables |= for_cache | for_parent
        self.for_cache |= for_cache

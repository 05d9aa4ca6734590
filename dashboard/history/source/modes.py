"""The modes of a test, as far as its source tells."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from dashboard.history.source.values import UNKNOWN
from runner import MODES


class Modes(NamedTuple):
    on: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()

    @staticmethod
    @cache
    def parse(text: str) -> "Modes":
        """From the stored form, such as `legacy pir?`."""
        words = text.split()
        unknown = frozenset(word[:-1] for word in words if word.endswith("?"))
        return Modes(frozenset(word for word in words if not word.endswith("?")), unknown)

    @staticmethod
    def when(mode: str, condition: Any) -> "Modes":
        return Modes.parse(f"{mode}?" if condition is UNKNOWN else mode if condition else "")

    @staticmethod
    def union(parts: Iterable["Modes"]) -> "Modes":
        return _union(frozenset(parts))

    def __str__(self) -> str:
        return _text(self)

    def has(self, mode: str) -> bool | None:
        return None if mode in self.unknown else mode in self.on

    def changes_to(self, new: "Modes") -> dict[str, bool | None]:
        return {mode: new.has(mode) for mode in MODES if new.has(mode) != self.has(mode)}

    def but(self, found: Mapping[str, bool]) -> "Modes":
        on = {mode for mode in MODES if found.get(mode, mode in self.on)}
        return Modes(frozenset(on), self.unknown - found.keys())


@cache
def _union(parts: frozenset[Modes]) -> Modes:
    on = frozenset(mode for part in parts for mode in part.on)
    return Modes(on, frozenset(mode for part in parts for mode in part.unknown) - on)


@cache
def _text(modes: Modes) -> str:
    named = (mode for mode in MODES if modes.has(mode) is not False)
    return " ".join(mode if mode in modes.on else f"{mode}?" for mode in named)


ALL_UNKNOWN = Modes(unknown=frozenset(MODES))

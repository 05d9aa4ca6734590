"""The modes of a test, as far as its source tells."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from dashboard.history.source.values import UNKNOWN
from runner import MODES

OTHER_BUILDS, TURNED_OFF = LEFT_OUT = "other_builds", "turned_off"


class EnabledModes(NamedTuple):
    on: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    left_out: str = ""  # one of LEFT_OUT, if neither the `cpu` nor the `gpu` build runs the file

    @staticmethod
    @cache
    def parse(text: str) -> "EnabledModes":
        """Read the stored form, such as `legacy pir?`."""
        if text in LEFT_OUT:
            return EnabledModes(left_out=text)
        words = text.split()
        unknown = frozenset(word[:-1] for word in words if word.endswith("?"))
        return EnabledModes(frozenset(word for word in words if not word.endswith("?")), unknown)

    @staticmethod
    def when(mode: str, condition: Any) -> "EnabledModes":
        return EnabledModes.parse(f"{mode}?" if condition is UNKNOWN else mode if condition else "")

    @staticmethod
    def union(parts: Iterable["EnabledModes"]) -> "EnabledModes":
        return _union(frozenset(parts))

    def __str__(self) -> str:
        return self.left_out or _text(self)

    @property
    def is_counted(self) -> bool:
        """A test that only other kinds of build run leaves the denominator."""
        return self.left_out != OTHER_BUILDS

    def has(self, mode: str) -> bool | None:
        return None if mode in self.unknown else mode in self.on

    def changes_to(self, new: "EnabledModes") -> dict[str, bool | None]:
        return {mode: new.has(mode) for mode in MODES if new.has(mode) != self.has(mode)}

    def but(self, found: Mapping[str, bool]) -> "EnabledModes":
        """These modes, corrected by what runs found."""
        on = {mode for mode in MODES if found.get(mode, mode in self.on)}
        return EnabledModes(frozenset(on), self.unknown - found.keys(), self.left_out)


@cache
def _union(parts: frozenset[EnabledModes]) -> EnabledModes:
    on = frozenset(mode for part in parts for mode in part.on)
    return EnabledModes(on, frozenset(mode for part in parts for mode in part.unknown) - on)


@cache
def _text(modes: EnabledModes) -> str:
    named = (mode for mode in MODES if modes.has(mode) is not False)
    return " ".join(mode if mode in modes.on else f"{mode}?" for mode in named)


ALL_UNKNOWN = EnabledModes(unknown=frozenset(MODES))

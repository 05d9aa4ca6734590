"""The tests that one folder's list declares, as ctest would get them."""

from typing import NamedTuple

from runner.upstream.cmake.conditions import Truth
from runner.upstream.cmake.values import UNKNOWN, NotFollowed, is_uncertain, items, unmarked

KEPT = ("ENVIRONMENT", "LABELS", "TIMEOUT", "WORKING_DIRECTORY", "DISABLED")
OVERWRITTEN = "overwritten ENVIRONMENT"  # ours, not CMake's
ADD_TEST_OPTIONS = {"CONFIGURATIONS", "WORKING_DIRECTORY", "COMMAND_EXPAND_LISTS"}


class Unfollowed(NamedTuple):
    """A command that could not be followed."""

    path: str  # of the list that was being read
    command: str


class Ctest(NamedTuple):
    name: str
    command: tuple[str, ...]
    properties: tuple[tuple[str, str], ...] = ()
    doubt: Unfollowed | None = None  # if set, it may not be declared, or not like this

    @classmethod
    def of(cls, words: list[str], doubt: Unfollowed | None) -> "Ctest":
        """From the arguments of `add_test`."""
        if words[0] != "NAME":
            return cls(unmarked(words[0]), tuple(words[1:]), (), doubt)
        rest = words[words.index("COMMAND") + 1 :]
        end = next((at for at, word in enumerate(rest) if word in ADD_TEST_OPTIONS), len(rest))
        test = cls(unmarked(words[1]), tuple(rest[:end]), (), doubt)
        if "WORKING_DIRECTORY" not in words:
            return test
        return test.having("WORKING_DIRECTORY", words[words.index("WORKING_DIRECTORY") + 1])

    def get(self, key: str) -> str:
        return dict(self.properties).get(key, "")

    def having(self, key: str, value: str) -> "Ctest":
        properties = dict(self.properties) | {key: value}
        return Ctest(self.name, self.command, tuple(properties.items()), self.doubt)


class Ctests:
    def __init__(self) -> None:
        self.all: list[Ctest] = []
        self._places: dict[str, list[int]] = {}  # two uncertain branches can declare one name
        self.earliest_changed = 0  # the lowest place that a property was set at; -1 for no test

    def add(self, test: Ctest) -> None:
        self._places.setdefault(test.name, []).append(len(self.all))
        self.all.append(test)

    def named(self, name: str) -> list[Ctest]:
        return [self.all[place] for place in self._places.get(name, ())]

    def has(self, name: str) -> Truth:
        if name not in self._places:
            return None if is_uncertain(name) else False
        return any(test.doubt is None for test in self.named(name)) or None

    def set_property(
        self, names: list[str], key: str, value: str, append: bool, doubt: Unfollowed | None
    ) -> None:
        if key not in KEPT:
            return
        if UNKNOWN in "".join(names):
            names = list(self._places)
        for name in items(unmarked(";".join(names))):
            places = self._places.get(name, ())
            self.earliest_changed = min(self.earliest_changed, places[0] if places else -1)
            for place in places:
                test = self.all[place]
                if doubt and key in ("ENVIRONMENT", "WORKING_DIRECTORY", "DISABLED"):
                    test = test._replace(doubt=test.doubt or doubt)
                if key == "ENVIRONMENT" and not append and (old := test.get(key)):
                    test = test.having(OVERWRITTEN, f"{test.get(OVERWRITTEN)};{old}")
                if not (doubt and key == "DISABLED"):
                    test = test.having(key, f"{test.get(key)};{value}" if append else value)
                self.all[place] = test

    def set_tests_properties(self, words: list[str], doubt: Unfollowed | None) -> None:
        at = words.index("PROPERTIES")
        for key, value in zip(words[at + 1 :: 2], words[at + 2 :: 2], strict=False):
            self.set_property(words[:at], key, value, False, doubt)

    def set_test_property(self, words: list[str], doubt: Unfollowed | None) -> None:
        """From the arguments of `set_property` after TEST."""
        at = words.index("PROPERTY")
        if "DIRECTORY" in words[:at] or "APPEND_STRING" in words[:at]:
            raise NotFollowed
        value = ";".join(words[at + 2 :])
        self.set_property(words[:at], words[at + 1], value, "APPEND" in words[:at], doubt)

"""The test code that a test method runs: the functions that it names, directly or not."""

from dataclasses import dataclass

from pirboard.dashboard.history.source.dy2st import METACLASS
from pirboard.dashboard.history.source.modules import Method, Module, Type


@dataclass(frozen=True, slots=True)
class Mentions:
    own: list[str]  # after `self.`
    inherited: list[str]  # after `super().`
    functions: list[Method]
    last_names: set[str]


def is_harness(module: Module) -> bool:
    is_utils = module.path.endswith(("legacy_test/utils.py", "dygraph_to_static_util.py"))
    return module.is_op_harness or is_utils or METACLASS in module.names


class Reach:
    """Remembers what it has worked out, so it lasts only as long as the tree stays the same."""

    def __init__(self) -> None:
        self._mentions: dict[Method, Mentions] = {}
        self._fixtures: dict[Type, int] = {}

    def of(self, cls: Type, start: Method) -> tuple[Method, ...]:
        found = [start]
        for method in found:
            mentions = self._mentioned(method)
            named = [*map(cls.methods.get, mentions.own), *mentions.functions]
            for name in mentions.inherited:
                named += (base.own_methods.get(name) for base in cls.mro)
            for other in filter(None, named):
                if other not in found and not is_harness(other.module):
                    found.append(other)
        return tuple(found)

    def last_names(self, method: Method) -> set[str]:
        return self._mentioned(method).last_names

    def fixtures(self, cls: Type) -> int:
        """A digest of all that the class itself has besides tests."""
        if cls not in self._fixtures:
            methods = [] if is_harness(cls.module) else cls.written.methods.values()
            digests = [m.code.digest for m in methods if not m.name.startswith("test")]
            values = [str(v) for v in cls.arguments.values() if isinstance(v, int | float | str)]
            body = 0 if is_harness(cls.module) else cls.written.code.digest
            self._fixtures[cls] = hash((body, *digests, *values))
        return self._fixtures[cls]

    def _mentioned(self, method: Method) -> Mentions:
        if method not in self._mentions:
            self._mentions[method] = _mentions(method)
        return self._mentions[method]


def _mentions(method: Method) -> Mentions:
    found = Mentions([], [], [], set())
    module = method.module
    for name in sorted(method.function.code.names):
        head, _, last = name.rpartition(".")
        found.last_names.add(last)
        if head == "self":
            found.own.append(last)
        elif head == "super":
            found.inherited.append(last)
        elif (head or name) in module.names and head not in ("np", "paddle"):
            named = module.get(name)
            found.functions.extend([named] if isinstance(named, Method) else [])
    return found

"""The test code that a test method runs: the functions that it names, directly or not."""

from dashboard.history.source.modules import Method, Module, Type
from runner.upstream import harnesses


def is_harness(module: Module) -> bool:
    return module.is_harness or harnesses.METACLASS in module.names


class Reach:
    """Finds the functions that a test calls. It caches them, so use one for each commit."""

    def __init__(self) -> None:
        self._functions: dict[Method, list[Method]] = {}
        self._fixtures: dict[Type, int] = {}

    def of(self, cls: Type, start: Method) -> tuple[Method, ...]:
        found = [start]
        for method in found:
            members = method.function.code.members
            named = [*map(cls.methods.get, members.get("self", ())), *self._named_by(method)]
            for name in members.get("super", ()):
                named += (base.own_methods.get(name) for base in cls.mro)
            for other in filter(None, named):
                if other not in found and not is_harness(other.module):
                    found.append(other)
        return tuple(found)

    def fixtures(self, cls: Type) -> int:
        """A digest of all that the class itself has besides tests."""
        if cls not in self._fixtures:
            self._fixtures[cls] = 0 if is_harness(cls.module) else _digest(cls)
        return self._fixtures[cls]

    def _named_by(self, method: Method) -> list[Method]:
        if method not in self._functions:
            module, members = method.module, method.function.code.members
            names = [name for name in members.get("", ()) if name in module.names]
            for head in sorted((members.keys() & module.names.keys()) - {"np", "paddle"}):
                names += (f"{head}.{last}" for last in members[head])
            self._functions[method] = [f for f in map(module.get, names) if isinstance(f, Method)]
        return self._functions[method]


def _digest(cls: Type) -> int:
    methods = cls.definition.methods.values()
    digests = [method.code.digest for method in methods if not method.name.startswith("test")]
    values = [str(value) for value in cls.arguments.values() if isinstance(value, int | float)]
    return hash((cls.definition.code.digest, *digests, *values))

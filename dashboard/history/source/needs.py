"""Which files must be read again when others change."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Mapping

from dashboard.history.source.outline import Outline
from dashboard.history.source.tree import Tree, Version, is_op_harness, stem
from runner.upstream.harnesses import CHECKS, PIR_GATE


def needed_by(path: str, outline: Outline) -> list[str]:
    """The names of the modules that a file may take something from."""
    imports = outline.imports
    if is_op_harness(path):
        wanted = {PIR_GATE, *(base.partition(".")[0] for c in outline.classes for base in c.bases)}
        imports = [statement for statement in imports if statement.name in wanted]
    names = {i.module for i in imports} | {i.submodule for i in imports}
    return sorted(n for n in names if n.partition(".")[0] != "paddle" or ".tests." in n)


def _interface(path: str, version: Version) -> Hashable:
    """What importers depend on. For OpTest, which a thousand files import, only signatures."""
    if not is_op_harness(path) or version.unread:
        return version.blob
    classes = [
        (cls.name, cls.bases, name, ast.dump(method.parameters) if name in CHECKS else "")
        for cls in version.outline.classes
        for name, method in cls.methods.items()
        if name in CHECKS or name.startswith("test")
    ]
    return str((classes, needed_by(path, version.outline)))


class Importers:
    def __init__(self, needed: Mapping[str, list[str]]) -> None:
        self.needed: dict[str, list[str]] = {}
        self.changed: set[str] = set()  # paths whose `needed` changed; the caller empties it
        self._by_stem: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for path, modules in needed.items():
            self._set(path, modules)

    def update(self, path: str, version: Version | None) -> None:
        modules = needed_by(path, version.outline) if version else []
        if modules != self.needed.get(path):
            self._set(path, modules)
            self.changed.add(path)
        if not version:
            del self.needed[path]

    def _set(self, path: str, modules: list[str]) -> None:
        for module in self.needed.pop(path, ()):
            self._by_stem[module.rpartition(".")[2]].discard((path, module))
        self.needed[path] = modules
        for module in modules:
            self._by_stem[module.rpartition(".")[2]].add((path, module))

    def affected(
        self, tree: Tree, old: Mapping[str, Version], new: Mapping[str, Version]
    ) -> set[str]:
        """The files that import a changed one, directly or not. Call it before the tree changes."""
        found: set[str] = set()
        kept = old.keys() & new.keys()
        pending = [
            path
            for path in {*old, *new}
            if path not in kept or _interface(path, old[path]) != _interface(path, new[path])
        ]
        seen = set(pending)
        for path in pending:
            for importer, module in self._by_stem.get(stem(path), ()):
                if importer not in found and tree.would_find(importer, module, path):
                    found.add(importer)
                    pending += [] if importer in seen else [importer]
        return found

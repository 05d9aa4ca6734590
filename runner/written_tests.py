"""What a test file's source says of its tests, where importing it cannot tell."""

import ast
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef


def methods(module: ast.Module) -> list[tuple[str, str]]:
    """Each class with its test methods, those that it inherits within the file included."""
    by_class: dict[str, list[str]] = {}
    for cls in (node for node in module.body if isinstance(node, ast.ClassDef) and node.bases):
        inherited = [name for base in cls.bases for name in by_class.get(ast.unparse(base), [])]
        by_class[cls.name] = sorted({*inherited, *_test_functions(cls.body)})
    return [(cls, method) for cls, own in by_class.items() for method in own]


def never_collected(module: ast.Module) -> list[str]:
    """Tests in pytest's style: functions, and methods of a class that is no TestCase.

    One that the file names elsewhere is a helper, a decorator or a mix-in.
    """
    found = {name: name for name in _test_functions(module.body)}
    for cls in (node for node in module.body if isinstance(node, ast.ClassDef)):
        if cls.name.startswith("Test") and {ast.unparse(base) for base in cls.bases} <= {"object"}:
            found |= {f"{cls.name}::{name}": cls.name for name in _test_functions(cls.body)}
    used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)} if found else set()
    return [test for test, name in found.items() if name not in used]


def _test_functions(body: list[ast.stmt]) -> Iterator[str]:
    return (node.name for node in body if isinstance(node, Function) and node.name[:4] == "test")

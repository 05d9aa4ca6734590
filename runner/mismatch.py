"""Warn when the tests and the Paddle build are clearly from different times."""

import ast
import re
from pathlib import Path

from runner.upstream import launch

ADVICE = "Results may say more about that than about the tests."
MISSING_FROM_PADDLE = re.compile(
    r"(ImportError|ModuleNotFoundError|AttributeError): .*(from|named|module) 'paddle[.']"
)


def warnings(tree: Path, installed_pir_utils: Path, version: str, import_cause: str) -> list[str]:
    # The IR guards changed at each stage of the migration, so their names date a build.
    ours, theirs = _names(tree / launch.PIR_UTILS), _names(installed_pir_utils)
    opening = f"This commit and Paddle {version} do not match"
    if ours and ours != theirs:
        differing = ", ".join(sorted(ours ^ theirs)[:3])
        return [f"{opening}: only one has paddle.pir_utils' {differing}. {ADVICE}"]
    if MISSING_FROM_PADDLE.match(import_cause):
        return [f"{opening}: a test imports something that this build lacks. {ADVICE}"]
    return []


def _names(path: Path) -> set[str]:
    definitions = launch.parse(path).body
    names = (node.name for node in definitions if isinstance(node, ast.ClassDef | ast.FunctionDef))
    return {name for name in names if "Guard" in name or name.startswith("test_")}

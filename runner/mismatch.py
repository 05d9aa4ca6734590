"""Warn when the tests and the Paddle build are clearly from different times."""

import ast
import re
from pathlib import Path

from runner import wordings
from runner.messages import sentences
from runner.upstream import launch

MISSING_FROM_PADDLE = re.compile(
    r"(ImportError|ModuleNotFoundError|AttributeError): .*(from|named|module) 'paddle[.']"
)


def warnings(tree: Path, installed_pir_utils: Path, version: str, import_cause: str) -> list[str]:
    # The IR guards changed at each stage of the migration, so their names date a build.
    ours, theirs = _names(tree / launch.PIR_UTILS), _names(installed_pir_utils)
    advice = wordings.MISMATCH_ADVICE()
    if ours and ours != theirs:
        differing = ", ".join(sorted(ours ^ theirs)[:3])
        return [sentences(wordings.OTHER_GUARDS(version=version, names=differing), advice)]
    if MISSING_FROM_PADDLE.match(import_cause):
        return [sentences(wordings.MISSING_IMPORT(version=version), advice)]
    return []


def _names(path: Path) -> set[str]:
    definitions = launch.parse(path).body
    names = (node.name for node in definitions if isinstance(node, ast.ClassDef | ast.FunctionDef))
    return {name for name in names if "Guard" in name or name.startswith("test_")}

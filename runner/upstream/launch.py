"""How upstream's CI launches a test file: its environment, its modes, its static-mode list."""

import ast
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from runner.upstream import cmake

STATIC_LIST = "tools/static_mode_white_list.py"
PIR_UTILS = "python/paddle/pir_utils.py"
EXPORTED = ("test", "tools", PIR_UTILS)

# The worker decides these, whatever the tree says.
NOT_THE_TREES = ("PATH", "PYTHON", "LD_", "CUDA_VISIBLE_DEVICES", "HOME", "TMPDIR", "GLOG_")
# Each mode sets these for itself.
STAGE_SWITCHES = ("FLAGS_prim_all", "FLAGS_prim_forward", "FLAGS_prim_backward", "FLAGS_use_cinn")
DISTRIBUTED = re.compile(rb"distributed|fleet|test_dist_|test_parallel_dygraph")

Cards = Literal["one", "several", "all"]


@dataclass
class Launch:
    variables: dict[str, str] = field(default_factory=dict)
    cinn_variables: dict[str, str] = field(default_factory=dict)  # for that mode alone
    # One for each ctest entry of the file; None where it leaves the default IR.
    modes: list[str | None] = field(default_factory=lambda: [None])
    static: bool = False
    timeout: float = 0
    cards: Cards = "one"
    warnings: list[str] = field(default_factory=list)


def launch(tree: Path, file: str) -> Launch:
    path = tree / file
    found = Launch(static=path.stem in _static_list(tree / STATIC_LIST))
    try:
        entries = cmake.entries(tree, path.parent)
    except cmake.TooComplex:
        entries = {}
        found.warnings.append("CMakeLists.txt is too complex to follow, so its flags were not set.")
    own = [entry for entry in entries.values() if path.stem in entry.stems]
    if not own:
        return found
    main = entries[path.stem] if entries.get(path.stem) in own else own[0]
    found.modes = [_mode_of(entry) for entry in own]
    found.cards = _cards_of(main, path)
    found.variables = {
        name: value
        for name, value in main.environment.items()
        if not name.startswith(NOT_THE_TREES) and name not in STAGE_SWITCHES
    }
    for entry in own:
        if _mode_of(entry) == "cinn" and "FLAGS_use_cinn" in entry.environment:
            found.cinn_variables["FLAGS_use_cinn"] = entry.environment["FLAGS_use_cinn"]
    timeout = "".join(main.properties.get("TIMEOUT", []))
    found.timeout = int(timeout) if timeout.isdecimal() else 0
    return found


def _cards_of(entry: cmake.Entry, path: Path) -> Cards:
    labels = " ".join(entry.properties.get("LABELS", []))
    listed = entry.environment.get("CUDA_VISIBLE_DEVICES", "")
    if "RUN_TYPE=DIST" in labels or "RUN_TYPE=HYBRID" in labels or "," in listed:
        return "several"
    # Upstream also gives a whole host to tests that are merely big, such as test_conv2d_op.
    return (
        "all" if "RUN_TYPE=EXCLUSIVE" in labels and DISTRIBUTED.search(path.read_bytes()) else "one"
    )


def _mode_of(entry: cmake.Entry) -> str | None:
    on = {name for name, value in entry.environment.items() if value.lower() in ("1", "true")}
    if "FLAGS_enable_pir_api" in on:
        if "FLAGS_use_cinn" in on or "RUN_TYPE=CINN" in entry.properties.get("LABELS", []):
            return "cinn"
        return "prim" if "FLAGS_prim_all" in on else "pir"
    return "pt" if "FLAGS_enable_pir_in_executor" in on else None


def _static_list(path: Path) -> set[object]:
    """Read, not imported: this process runs none of a repository's code."""
    return {node.value for node in ast.walk(parse(path)) if isinstance(node, ast.Constant)}


def parse(path: Path) -> ast.Module:
    """A file that is missing or broken reads as empty."""
    try:
        return ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])

"""The modes that a folder's CMake list chooses, for readers of history that run nothing."""

import re
from pathlib import Path
from typing import NamedTuple

from runner.upstream import cmake
from runner.upstream.launch import _mode_of

LISTED = "FLAGS_PIR_OPTEST_WHITE_LIST"
EXCUSED = ("FLAGS_PIR_OPTEST_RELAX_CHECK", "FLAGS_PIR_NO_CHECK")
# The names that the flags had until the autumn of 2023.
OLD_NAME = re.compile("new_ir", re.I)


class Flags(NamedTuple):
    modes: frozenset[str | None] = frozenset([None])  # of each entry; None is the default IR
    listed: bool = False  # by OpTest's white list
    excused: bool = False  # by one of the lists that relax its check


def flags_by_stem(root: Path, folder: Path) -> dict[str, Flags] | None:
    """None if the list is too complex to follow."""
    try:
        entries = cmake.entries(root, folder)
    except cmake.TooComplex:
        return None
    found: dict[str, Flags] = {}
    for entry in entries.values():
        entry.variables = {_renamed(name): value for name, value in entry.environment.items()}
        for stem in entry.stems:
            modes, listed, excused = found.get(stem, Flags(frozenset()))
            listed |= LISTED in entry.variables
            excused |= not entry.variables.keys().isdisjoint(EXCUSED)
            found[stem] = Flags(modes | {_mode(entry)}, listed, excused)
    return found


def _mode(entry: cmake.Entry) -> str | None:
    pinned = entry.variables.get("FLAGS_enable_pir_api", "").lower() in ("0", "false")
    return _mode_of(entry) or ("legacy" if pinned else None)


def _renamed(name: str) -> str:
    return OLD_NAME.sub(lambda match: "pir" if match[0].islower() else "PIR", name)

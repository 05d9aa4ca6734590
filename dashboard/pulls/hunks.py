"""Finds the lines of the diff that are behind a finding."""

import ast
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from dashboard.catalog.git import Git
from dashboard.history.source.reach import is_harness
from dashboard.history.source.tree import stem
from dashboard.progress.effects.edits import TestEdit
from dashboard.progress.effects.statements import Function, last_line
from dashboard.progress.effects.written import WrittenMethod
from dashboard.pulls.models import Check, Hunk, Pick
from runner.messages import Message

HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
CONTEXT = 2
MAX_HUNKS, MAX_LINES, MAX_WIDTH = 4, 40, 200


class HunkLine(NamedTuple):
    sign: str
    old: int  # its number at the base, or that of the next line there
    new: int
    text: str


@dataclass
class HunkFinder:
    check: Check
    used: dict[tuple[str, int, int], Hunk] = field(default_factory=dict)  # by path and lines
    _patches: dict[str, list[HunkLine]] = field(default_factory=dict)

    def behind(self, pick: Pick, edit: TestEdit | None, detail: str) -> list[int]:
        """The changes to the code that the test reaches, or else those that picked its file."""
        changed = []
        with suppress(RecursionError):  # from source that is nested too deeply
            changed = list(self.in_test(edit)) if edit else []
        if not changed:
            outside = self.outside_tests(pick, edit)
            changed = [*self.in_other_files(pick), (pick.path, outside)]
        spans = [(path, span) for path, places in changed for span in joined(places)]
        nearest = sorted(spans, key=lambda each: self.distance(each[0], each[1], detail))[
            :MAX_HUNKS
        ]
        return [self.hunk(path, *span).number for path, span in spans if (path, span) in nearest]

    def distance(self, path: str, span: tuple[int, int], detail: str) -> float:
        """From the nearest line that the finding names, so that its hunk is never left out."""
        named = re.findall(rf"\b{re.escape(stem(path))}\.py:(\d+)( at the base)?", detail)
        lines = self.patch(path)[span[0] : span[1] + 1]
        apart = (
            abs(int(n) - (each.old if old else each.new)) for n, old in named for each in lines
        )
        return min(apart, default=math.inf)

    def in_test(self, edit: TestEdit) -> Iterator[tuple[str, list[int]]]:
        moves = {old: new for new, old in self.check.source_changes.moves.items()}
        old = {moves.get(path, path): own for path, own in lines_of(edit.base.written).items()}
        new = lines_of(edit.head.written)
        for path in dict.fromkeys([*new, *old]):
            was, now = old.get(path, set()), new.get(path, set())
            if places := self.changed(path, was, now):
                yield path, places

    def changed(self, path: str, old: set[int], new: set[int]) -> list[int]:
        return [
            place
            for place, line in enumerate(self.patch(path))
            if (line.sign == "-" and line.old in old) or (line.sign == "+" and line.new in new)
        ]

    def outside_tests(self, pick: Pick, edit: TestEdit | None) -> list[int]:
        """The file's changed lines, without those of other tests' methods."""
        patch = self.patch(pick.path)
        places = {place for place, line in enumerate(patch) if line.sign != " "}
        if edit:
            old, new = (lines_of_tests(each.written) for each in (edit.base, edit.head))
            places -= set(self.changed(pick.path, old, new))
        return sorted(place for place in places if patch[place].text.strip())

    def in_other_files(self, pick: Pick) -> Iterator[tuple[str, list[int]]]:
        """Of a list or a CMake file, only the lines that name the test's file, if any do."""
        reasons = (each for each in pick.reasons if isinstance(each, Message))
        paths = dict.fromkeys(str(each.values.get("path", "")) for each in reasons)
        own = re.compile(rf"\b{re.escape(stem(pick.path))}\b")
        for path in filter(lambda path: path not in ("", pick.base_path), paths):
            changed = {n: line for n, line in enumerate(self.patch(path)) if line.sign != " "}
            yield path, [n for n, line in changed.items() if own.search(line.text)] or [*changed]

    def patch(self, path: str) -> list[HunkLine]:
        if path not in self._patches:
            check = self.check
            old = check.source_changes.moves.get(path, path)
            commits = check.base.sha, check.tested.sha
            self._patches[path] = list(whole_patch(check.head.repository.git, *commits, old, path))
        return self._patches[path]

    def hunk(self, path: str, first: int, last: int) -> Hunk:
        if (path, first, last) not in self.used:
            around = self.patch(path)[max(first - CONTEXT, 0) : last + CONTEXT + 1]
            lines = [
                (each.sign, each.old if each.sign == "-" else each.new, each.text[:MAX_WIDTH])
                for each in around
            ]
            if len(lines) > MAX_LINES:
                lines[MAX_LINES:] = [(" ", lines[MAX_LINES][1], "…")]
            made = Hunk(of_check=self.check, number=len(self.used), path=path, lines=lines)
            self.used[path, first, last] = made
        return self.used[path, first, last]


def whole_patch(git: Git, base: str, head: str, old_path: str, path: str) -> Iterator[HunkLine]:
    """Every line of a changed file, so that a hunk can be cut to one test."""
    options = ["-p", "-U100000", "--no-ext-diff", "--no-textconv", "--no-color"]
    if old_path == path:
        text = git.call("diff-tree", *options, "--no-renames", base, head, "--", path)
    else:
        text = git.call("diff", *options, f"{base}:{old_path}", f"{head}:{path}")
    old = new = -1
    for line in text.replace("\0", "").split("\n"):
        if header := HEADER.match(line):
            old, new = int(header[1]), int(header[2])
        elif old >= 0 and line[:1] in (" ", "-", "+"):
            yield HunkLine(line[0], old, new, line[1:].rstrip("\r"))
            old, new = old + (line[0] != "+"), new + (line[0] != "-")


def joined(places: list[int]) -> Iterator[tuple[int, int]]:
    """The first and last place of each run whose contexts would touch."""
    start = 0
    for index, place in enumerate(places):
        if index + 1 == len(places) or places[index + 1] - place > 2 * CONTEXT + 1:
            yield places[start], place
            start = index + 1


def lines_of(test: WrittenMethod) -> dict[str, set[int]]:
    """By file: the functions that it reaches, and its classes without their other tests."""
    found: dict[str, set[int]] = {}
    for each in test.functions:
        found.setdefault(each.module.path, set()).update(span(each.node))
    for path, node in test.classes:
        # A harness calls methods that the test never names, but a plain test's are all reached.
        is_plain = not test.cls or not any(is_harness(cls.module) for cls in test.cls.mro)
        methods = (each for each in node.body if isinstance(each, Function))
        tests = (each for each in methods if is_plain or each.name.startswith("test"))
        others = {line for method in tests for line in (span(method)[0] - 1, *span(method))}
        found.setdefault(path, set()).update(set(span(node)) - others)
    return found


def lines_of_tests(test: WrittenMethod) -> set[int]:
    classes = test.source.file(test.path).module.body
    named = (each for each in classes if isinstance(each, ast.ClassDef) and "Test" in each.name)
    return {line for node in named for line in span(node)} if test.cls else set()


def span(node: Function | ast.ClassDef) -> range:
    return range(min(each.lineno for each in [node, *node.decorator_list]), last_line(node) + 1)

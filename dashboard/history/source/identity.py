"""Matches files and tests across a commit that moves or renames them."""

import posixpath
from collections.abc import Callable, Hashable, Mapping
from difflib import SequenceMatcher
from typing import TypeVar

from dashboard.grouping import grouped
from dashboard.history.source.enabled import Declared, TestKey
from dashboard.history.source.tree import Version, stem

T = TypeVar("T")
SAME_FILE = 0.5  # of their lines, as for git
SAME_METHOD = 0.5
MAX_PAIRS = 10_000


class Pairing(dict[T, T]):
    """Maps new items to old ones. Each rule pairs only what earlier rules left unpaired."""

    def __init__(self, old: list[T], new: list[T]) -> None:
        self.old, self.new = dict.fromkeys(old), dict.fromkeys(new)

    def pair(self, old: T, new: T) -> None:
        self[new] = old
        del self.old[old], self.new[new]

    def by_key(self, old_key: Callable[[T], Hashable], new_key: Callable[[T], Hashable]) -> None:
        olds = grouped(self.old, old_key) if self.new else {}
        for key, news in grouped(self.new, new_key).items() if olds else ():
            if len(news) == 1 == len(olds.get(key, ())):
                self.pair(olds[key][0], news[0])

    def by_likeness(self, likeness: Callable[[T, T], float], least: float) -> None:
        if len(self.old) * len(self.new) > MAX_PAIRS:
            return
        scored = [(likeness(old, new), old, new) for old in self.old for new in self.new]
        for score, old, new in sorted(scored, key=lambda entry: -entry[0]):
            if score >= least and old in self.old and new in self.new:
                self.pair(old, new)


def overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(len(first), len(second), 1)


def moved_files(gone: Mapping[str, Version], added: Mapping[str, Version]) -> dict[str, str]:
    files, versions = Pairing([*gone], [*added]), {**gone, **added}
    for key in (
        lambda path: (versions[path].blob, posixpath.basename(path)),
        lambda path: versions[path].blob,
        lambda path: path.split("/")[-2:],
        _plain_stem,
    ):
        files.by_key(*[lambda path, key=key: str(key(path))] * 2)
    lines = {path: _lines(versions[path].outline.text) for path in [*files.old, *files.new]}
    files.by_likeness(lambda old, new: overlap(lines[old], lines[new]), SAME_FILE)
    return files


def _plain_stem(path: str) -> str:
    return stem(path).removesuffix("_deprecated")


def _lines(text: str) -> set[str]:
    lines = (line.strip() for line in text.split("\n"))
    return {line for line in lines if not line.startswith(("#", "import ", "from ", "if __"))}


def same_tests(
    before: Mapping[TestKey, Declared], after: Mapping[TestKey, Declared], moves: Mapping[str, str]
) -> dict[TestKey, TestKey]:
    """The old name of each moved or renamed test. `moves` maps new paths to old ones."""
    tests = Pairing([n for n in before if n not in after], [n for n in after if n not in before])

    def old_path(name: TestKey) -> str:
        return moves.get(name.file, name.file)

    def body(test: Declared) -> int:
        return hash(test.reached[0].function.code.text.partition("):")[2].replace(" ", ""))

    tests.by_key(lambda n: n, lambda n: n._replace(file=old_path(n)))
    # A file that is split, or merged into another.
    tests.by_key(lambda n: (_plain_stem(n.file), *n[1:]), lambda n: (_plain_stem(n.file), *n[1:]))
    tests.by_key(lambda n: (*n[1:], body(before[n])), lambda n: (*n[1:], body(after[n])))
    # A class or a method that is renamed.
    tests.by_key(
        lambda n: (n.file, n.case, before[n].digest),
        lambda n: (old_path(n), n.case, after[n].digest),
    )
    olds = grouped(tests.old, lambda n: (n.file, n.class_name))
    for place, news in grouped(tests.new, lambda n: (old_path(n), n.class_name)).items():
        methods = Pairing(olds.get(place, []), news)
        methods.by_likeness(lambda old, new: _likeness(before[old], after[new]), SAME_METHOD)
        tests.update(methods)
    return tests


def _likeness(old: Declared, new: Declared) -> float:
    """How alike two methods' bodies are. Decorators are left out: a rename often changes them."""
    words = [t.reached[0].function.code.text.partition("def ")[2].split()[1:] for t in (old, new)]
    return SequenceMatcher(None, words[0], words[1], autojunk=False).quick_ratio()

"""Reads a list of tests as engineers keep one: lines, a spreadsheet, a tracking issue's table."""

import posixpath
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dashboard.campaigns import wordings
from dashboard.catalog.names import MAX_LENGTH, matching
from runner import SetupError

MAX_NAMES = 20_000
MAX_GLOBS = 100

LINK = re.compile(r"\[([^\[\]]*)\]\(([^()\s]*)\)")
ON_GITHUB = re.compile(r"https?://\S+?/(?:blob|tree)/\S*?\b(test/[^\s#?)]*)[^\s|,;)]*")
MARKUP = re.compile(r"https?://[^\s|,;]+|</?[a-z]+>|[`\"']|~~|(?<![/\w])\*\*(?!/)|(?<=\w)\*\*")
BULLET = re.compile(r"^\s*(?:[-*+•>]\s+|\[[ x]?\]\s*|#?\d+[.):]?(?:\s+|$)|\d+[.)])*", re.I)
SEPARATOR = re.compile(r"[|,;\t、]|<br ?/?>")
LIKE_A_NAME = re.compile(r"(?:^|[/.])test[_/]|\.py\b|_op$", re.I)
HEADING = re.compile(r"(?:unit_?)?tests?(?:_(?:names?|files?|paths?|cases?|list|id))?", re.I)
DOTTED = re.compile(r"(.*?)(?:\.py)?\.(Test\w*)(?:\.(\w+))?")


class ListedName(NamedTuple):
    path: str  # a file, a directory or a glob
    class_name: str = ""
    case: str = ""

    def __str__(self) -> str:
        return "::".join(filter(None, self))


@dataclass
class ListReading:
    names: set[ListedName] = field(default_factory=set)
    unmatched: list[str] = field(default_factory=list)
    ambiguous: dict[str, list[str]] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)  # lines with no name, such as headings

    @property
    def is_doubtful(self) -> bool:
        return bool(self.unmatched or self.ambiguous)


def read_list(text: str, paths: Collection[str]) -> ListReading:
    if "\0" in text:
        raise SetupError(wordings.NOT_TEXT())
    lines = [line for line in text.splitlines() if any(char.isalnum() for char in line)]
    if len(lines) > MAX_NAMES:
        raise SetupError(wordings.TOO_MANY_LINES(n=f"{MAX_NAMES:,}"))
    reader = ListReader(paths)
    for line in lines:
        reader.read(line, is_alone=len(lines) == 1)
    return reader.reading


def cells_of(line: str) -> Iterator[list[str]]:
    """The words of each cell, without bullets, numbers and Markdown."""
    for cell in SEPARATOR.split(unicodedata.normalize("NFKC", line).replace("\\_", "_")):
        if len(cell) > 100 * MAX_LENGTH:
            raise SetupError(wordings.LINE_TOO_LONG())
        cell = LINK.sub(lambda link: link[2] if ON_GITHUB.match(link[2]) else link[1], cell)
        cell = BULLET.sub("", MARKUP.sub("", ON_GITHUB.sub(r"\1", cell)))
        words = (word.replace("\\", "/").strip(":") for word in re.split(r"[\s()]+", cell))
        if kept := [word for word in words if any(char.isalnum() for char in word)]:
            yield kept


class ListReader:
    def __init__(self, paths: Collection[str]) -> None:
        self.paths, self.reading, self.globs = paths, ListReading(), 0
        tests = [path for path in paths if posixpath.basename(path).startswith("test_")]
        self.files: dict[str, list[str]] = {}  # by each way to end its path
        self.folders: dict[str, str] = {}
        for path in sorted(tests):
            parts = path.removesuffix(".py").split("/")
            for start in range(len(parts)):
                self.files.setdefault("/".join(parts[start:]).lower(), []).append(path)
            for end in range(1, len(parts)):
                folder = "/".join(parts[:end])
                self.folders[folder.lower()] = folder
                self.folders.setdefault(folder.lower().removeprefix("test/"), folder)

    def read(self, line: str, is_alone: bool) -> None:
        cells = list(cells_of(line))
        words = [word for cell in cells for word in cell]
        named = self.names_among(cells)
        # A bare word is as likely a column's heading or a category as it is a directory.
        if not named and all(map(self.folder, words)):
            named = [word for word in words if is_alone or not HEADING.fullmatch(word)]
        if not named:
            self.reading.passed_over.append(line.strip())
        beside = [folder for word in words if (folder := self.folder(word))]
        files = [word for word in named if not self.folder(word)]
        for word in named:
            if not self.only_places(self.folder(word), files):
                self.add(word, beside)

    def names_among(self, cells: list[list[str]]) -> list[str]:
        """A cell with other words too is a note, unless it is the first to start with a name."""
        found: list[str] = []
        for cell in cells:
            is_name = [*map(self.is_name, cell), False]
            leading = cell[: is_name.index(False)]
            found += leading if leading == cell or not found else []
        return found

    def is_name(self, word: str) -> bool:
        key = word.lower()
        if HEADING.fullmatch(word) and key not in self.files:
            return False
        is_stem = "_" in key and not self.folder(word) and f"test_{key}" in self.files
        is_path = "/" in key and key.removeprefix("./").partition("/")[0] in self.folders
        return bool(LIKE_A_NAME.search(word)) or is_stem or is_path

    def folder(self, word: str) -> str:
        return next(filter(None, map(self.folders.get, endings(word))), "")

    def only_places(self, folder: str, files: list[str]) -> bool:
        """As in a table with a column of directories."""
        return bool(folder and files) and all(under(self.found(f), [folder]) for f in files)

    def found(self, word: str) -> list[str]:
        if (typed := split_name(word).path) in self.paths:
            return [typed]
        keys = [*endings(typed.lower().removesuffix(".py")), f"test_{typed.lower()}"]
        found = next(filter(None, map(self.files.get, keys)), [])
        exact = [path for path in found if path.lower() in {f"test/{key}.py" for key in keys}]
        return exact if exact and "/" in typed else found

    def add(self, word: str, beside: list[str]) -> None:
        if folder := self.folder(word) or self.glob(word):
            self.reading.names.add(ListedName(folder))
            return
        found = self.found(word)
        found = under(found, beside) or found
        if len(found) == 1:
            self.reading.names.add(split_name(word)._replace(path=found[0]))
        elif found:
            self.reading.ambiguous[word] = found
        else:
            self.reading.unmatched.append(word)

    def glob(self, word: str) -> str:
        if "*" not in word or len(word) > MAX_LENGTH:
            return ""
        self.globs += 1
        if self.globs > MAX_GLOBS:
            raise SetupError(wordings.TOO_MANY_GLOBS(n=MAX_GLOBS))
        word = word.removeprefix("./")
        tried = (word, f"test/{word}", f"test/**/{word}")
        return next((pattern for pattern in tried if matching(pattern, self.paths)), "")


def endings(word: str) -> list[str]:
    """It, and what follows each folder above a checkout's `test`."""
    path = posixpath.normpath(word[:MAX_LENGTH].lower())
    return [path, *(path[match.end() :] for match in re.finditer(r"/(?=test(?:/|$))", path))]


def under(paths: list[str], folders: list[str]) -> list[str]:
    return [path for path in paths if path.startswith(tuple(f"{folder}/" for folder in folders))]


def split_name(word: str) -> ListedName:
    """As pytest writes it, or as unittest does."""
    dotted = "::" not in word and DOTTED.fullmatch(word[:MAX_LENGTH])
    path, class_name, case, *_ = dotted.groups() if dotted else [*word.split("::"), "", ""]
    return ListedName(path, class_name, case or "")

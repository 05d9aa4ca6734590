"""What one folder's list reads of the tree: `file`, `EXISTS` and other lists."""

import posixpath
from collections.abc import Callable, Iterator

from runner.upstream.cmake.conditions import Truth
from runner.upstream.cmake.files import BUILD, SOURCE, Files, fixed_part, in_tree
from runner.upstream.cmake.scope import CmakeScope
from runner.upstream.cmake.values import UNKNOWN, NotFollowed, is_uncertain

WRITING = "APPEND CHMOD COPY DOWNLOAD INSTALL MAKE_DIRECTORY REMOVE REMOVE_RECURSE TOUCH WRITE"


class FolderFiles:
    def __init__(self, files: Files, folder: str, is_globbed: Callable[[str], bool] | None) -> None:
        self._files, self._folder, self._is_globbed = files, folder, is_globbed
        # What was looked at: paths, `folder/` for a listing, and `folder/**` for a deep one.
        self.inputs: set[str] = set()

    def has(self, path: str) -> bool:
        self.inputs.add(path)
        return path in self._files.paths

    def read(self, path: str) -> str | None:
        return self._files.read(path) if self.has(path) else None

    def exists(self, subject: str, files_count: bool) -> Truth:
        """Known only among the tests' sources: a build makes and downloads other files."""
        path, top = in_tree(subject, self._folder), self._folder.partition("/")[0]
        if not path or subject.startswith(BUILD) or path.partition("/")[0] != top:
            return None
        self.inputs.add(f"{path}/**")
        return (self.has(path) and files_count) or any(self._files.folders_in(path))

    def run_file_command(self, scope: CmakeScope, words: list[str]) -> None:
        match words:
            case ["GLOB" | "GLOB_RECURSE" as action, output, *rest]:
                scope.assign(output, *self._glob(scope, rest, action == "GLOB_RECURSE"))
            case ["STRINGS" | "READ" as action, name, output, *options]:
                text = self.read(in_tree(name, self._folder) or "")
                if text is None or options:
                    scope.assign(output, UNKNOWN)
                else:
                    scope.budget.spend(len(text) // 200)
                    scope.assign(output, *([text] if action == "READ" else text.splitlines()))
            case [action, *_] if action not in WRITING.split():
                raise NotFollowed

    def _glob(self, scope: CmakeScope, words: list[str], recurse: bool) -> Iterator[str]:
        base, rest = None, iter(words)
        for word in rest:
            if word in ("RELATIVE", "LIST_DIRECTORIES"):
                value = next(rest, "")
                base = in_tree(value, self._folder) if word == "RELATIVE" else base
            elif is_uncertain(word):
                yield UNKNOWN
            elif pattern := in_tree(word, self._folder):
                where = posixpath.dirname(pattern)
                top = fixed_part(where)
                self.inputs.add(f"{top}/**" if recurse or top != where else f"{top}/")
                scope.budget.spend(len(self._files.paths) // 20)
                found = filter(self._is_globbed, self._files.glob(pattern, recurse))
                yield from (_as_listed(path, base) for path in found)


def _as_listed(path: str, base: str | None) -> str:
    if base is None:
        return f"{SOURCE}/{path}"
    if path.startswith(f"{base}/"):
        return path[len(base) + 1 :]
    return posixpath.relpath(f"/{path}", f"/{base}")

"""Which test files a change affects, and why."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from dashboard.history.source.outline import Outline
from dashboard.history.source.tree import is_test_file, stem
from dashboard.pulls import wordings
from dashboard.pulls.diffs import NO_CODE, Diff, is_test_code

Picked = tuple[str, str]  # a test file, and a reason
Users = Callable[[Iterable[str]], dict[str, str]]  # gives the files that run some operators

MAX_REASONS = 5
LIST = re.compile(r"white_list|_list$")
ENTRY = re.compile(r"""\s*(?:['"]?(\w+)['"]?,?)?\s*(?:#.*)?""")
OTHER_HARDWARE = re.compile(r"/(xpu|ipu|npu|mlu|custom_runtime)/")
OPERATOR_FILE = re.compile(
    r"(?:operators|kernels)/(?:.*/)?(\w+?)(?:_grad)?_(?:op|kernel)(?:_impl)?\."
)
# What starts the definition of one operator, in files that have many.
DEFINITIONS = {
    ".yaml": re.compile(r"- (?:backward_)?op *: *(\w+?)(?:(?:_double|_triple)?_grad)?\b"),
    ".py": re.compile(r"(?:def|class) (\w+)"),
    ".cc": re.compile(r"(?:void|bool) (\w+?)(?:Grad)?(?:InferMeta|OpInferSymbolicShape)\("),
    ".h": re.compile(r"(?:void|Tensor|std::tuple<.*>) (\w+)_(?:decomp|grad)\("),
}


def pick(diff: Diff, users: Users = lambda operators: {}) -> dict[str, list[str]]:
    """The reasons for each picked file, by its path at the head, or at the base if deleted."""
    reasons: dict[str, list[str]] = defaultdict(list)
    lists = {path: changed_entries(diff, path) for path in diff.paths if LIST.search(path)}
    modules = [p for p in diff.paths if p.endswith(".py") and is_test_code(p) and not lists.get(p)]
    indirect = [*by_import(diff, modules), *by_white_list(diff, lists), *by_launch(diff)]
    indirect += [*by_data_file(diff), *by_source(diff, users)]
    near = [why for why in indirect if not OTHER_HARDWARE.search(why[0])]
    for path, reason in dict.fromkeys([*by_edit(diff), *near]):
        if is_test_file(path) and is_test_code(path) and len(reasons[path]) < MAX_REASONS:
            reasons[path].append(reason)
    return dict(reasons)


def by_edit(diff: Diff) -> Iterator[Picked]:
    moves = diff.tests.moves
    for path in set(diff.paths) - set(moves.values()):
        if path in moves:
            yield path, wordings.FILE_MOVED(path=moves[path])
        elif path in diff.before:
            yield path, wordings.FILE_EDITED() if path in diff.after else wordings.FILE_DELETED()
        elif path in diff.after:
            yield path, wordings.FILE_ADDED()


def by_import(diff: Diff, changed: list[str]) -> Iterator[Picked]:
    """Files that import a changed module, at any depth. git grep spares most from parsing."""
    tree, origins = diff.tree(), {path: path for path in changed}
    while changed:
        by_stem = defaultdict(list)
        for path in changed:
            by_stem[stem(path)].append(path)
        changed = []
        for importer in diff.mentioning(list(by_stem), "-w", "-F"):
            for module in imported_by(tree.version(importer).outline):
                for path in by_stem.get(module.rpartition(".")[2], ()):
                    if tree.would_find(importer, module, path):
                        yield importer, import_reason(origins[path], path)
                        if importer not in origins:
                            origins[importer] = origins[path]
                            changed.append(importer)


def import_reason(changed: str, imported: str) -> str:
    if imported == changed:
        return wordings.IMPORTS(path=changed)
    return wordings.IMPORTS_THROUGH(path=changed, module=stem(imported))


def imported_by(outline: Outline) -> list[str]:
    inside = re.findall(r"^\s+(?:from|import) +([\w.]+)", outline.text, re.M)  # inside functions
    return sorted({*inside, *(name for i in outline.imports for name in (i.module, i.submodule))})


def changed_entries(diff: Diff, path: str) -> set[str]:
    """The entries that a white list gained or lost. Empty if other lines changed too."""
    found = [ENTRY.fullmatch(line) for line in lines_changed(diff, path)]
    return {match[1] for match in found if match and match[1]} if all(found) else set()


def lines_changed(diff: Diff, path: str) -> Iterator[str]:
    texts = {sha: diff.text(sha, path).split("\n") for sha in (diff.base, diff.head)}
    for sha, numbers in diff.changed_lines(path):
        yield from texts[sha][numbers.start : numbers.stop]


def by_white_list(diff: Diff, lists: dict[str, set[str]]) -> Iterator[Picked]:
    for path, names in lists.items():
        reason = wordings.OWN_ENTRY(path=path)
        yield from ((file, reason) for file in files_named(diff, names))
        operators = {name for name in names if not name.startswith("test_")}
        for file in files_testing(diff, operators):
            yield file, wordings.OPERATOR_ENTRY(path=path)


def by_launch(diff: Diff) -> Iterator[Picked]:
    for path in diff.paths:
        if is_test_code(path) and path.endswith("/CMakeLists.txt"):
            names = re.findall(r"\btest_\w+", "\n".join(lines_changed(diff, path)))
            for file in files_named(diff, names):
                if file.startswith(path.removesuffix("CMakeLists.txt")):
                    yield file, wordings.IN_CMAKE(path=path)
    for test in diff.tests.tests:
        if test.after and test.cause in ("cmake", "default"):
            yield test.after.name.file, wordings.OTHER_MODE()


def by_data_file(diff: Diff) -> Iterator[Picked]:
    for path in filter(is_test_code, diff.paths):
        is_data = not path.endswith((".py", "/CMakeLists.txt")) and not path.startswith("test/cpp/")
        if is_data and not NO_CODE.search(path) and not LIST.search(path):
            for file in diff.mentioning([posixpath.basename(path)], "-F"):
                yield file, wordings.READS(path=path)


def by_source(diff: Diff, users: Users) -> Iterator[Picked]:
    sources = [p for p in diff.paths if not is_test_code(p) and not NO_CODE.search(p)]
    paths = {name: path for path in reversed(sources) for name in operators_in(diff, path)}
    for file, name in files_testing(diff, paths).items():
        yield file, wordings.OPERATOR_SOURCE(name=name, path=paths[name])
    for file, name in users(paths).items():
        if file in diff.after:
            yield file, wordings.RUNS_OPERATOR(name=name, path=paths[name])


def operators_in(diff: Diff, path: str) -> Iterator[str]:
    if match := OPERATOR_FILE.search(path):
        yield match[1]
    elif definition := DEFINITIONS.get(posixpath.splitext(path)[1]):
        owners = {
            sha: defined_at(diff.text(sha, path), definition) for sha in (diff.base, diff.head)
        }
        for sha, numbers in diff.changed_lines(path):
            yield from filter(None, owners[sha][numbers.start : numbers.stop])


def defined_at(text: str, definition: re.Pattern[str]) -> list[str]:
    """For each line, the operator whose definition it is in. A blank line is in none."""
    owners, name = [], ""
    for line in text.split("\n"):
        if match := definition.match(line):
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", match[1]).lower().strip("_")
        owners.append(name if line.strip() else "")
    return owners


def files_named(diff: Diff, stems: Iterable[str]) -> list[str]:
    wanted = set(stems)
    return [path for path in diff.after if stem(path) in wanted]


def files_testing(diff: Diff, operators: Iterable[str]) -> dict[str, str]:
    """By file, the operator that the file is named after or has as its `op_type`."""
    names = set(operators)
    stems = {f"test_{n}{end}": n for n in names for end in ("", "_op", "_v2_op", "_api", "_layer")}
    found = {path: stems[stem(path)] for path in files_named(diff, stems)}
    patterns = [f"op_type *= *['\"]{name}(_v2|2)?['\"]" for name in sorted(names)]
    for path in diff.mentioning(patterns, "-E"):
        text = (diff.blobs.read(diff.after[path]) or b"").decode(errors="replace")
        types = re.findall(r"""op_type *= *['"]((\w+?)(?:_v2|2)?)['"]""", text)
        found.setdefault(path, min(names & {name for pair in types for name in pair}, default=""))
    return {path: name for path, name in found.items() if name}

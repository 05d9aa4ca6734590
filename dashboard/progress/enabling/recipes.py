"""What each family's harness needs, at one commit, to enable a mode."""

import ast
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from dashboard.progress.enabling.source import HeldBack, Source, TextEdit, last_name
from dashboard.progress.enabling.tree import CommitFiles
from runner import Origin

PIR_UTILS, DECORATOR, OLD_ONLY = "paddle.pir_utils", "test_with_pir_api", "test_with_old_ir_only"
KEYWORDS = {"pir": ("check_pir", "check_new_ir"), "prim": ("check_prim_pir",)}
OP_TEST = ("test/legacy_test/op_test.py", "test/legacy_test/eager_op_test.py")
WHITE_LIST = "test/white_list/pir_op_test_white_list"


@dataclass(frozen=True)
class MeasuredTest:
    """A test of the file, with what was measured of it."""

    id: int
    class_name: str
    case: str
    family: str
    origin: Origin
    enabled: list[str]
    states: dict[str, str]  # by mode
    is_current: bool = True  # it was measured on the file as it now is
    takes_decorator: bool | None = None
    checked_at: frozenset[int] = frozenset()  # lines whose checks were seen to compare something

    def __str__(self) -> str:
        return f"{self.class_name}::{self.case}"


@dataclass(frozen=True)
class FileToEdit:
    tree: CommitFiles
    path: str
    source: Source
    mode: str

    def beside(self, name: str) -> str:
        return str(PurePosixPath(self.path).with_name(name))

    def method(self, test: MeasuredTest) -> ast.FunctionDef:
        if not test.origin.owner:
            raise HeldBack("It inherits its method from another file.")
        if method := self.source.method(test.origin.owner, test.case):
            return method
        raise HeldBack("It is generated, so there is no method of its own to edit.")


@dataclass(frozen=True)
class Recipe:
    words: str  # the decorator or keyword
    edits: list[tuple[ast.FunctionDef, TextEdit]]
    module: str = ""  # from which it imports
    imports: set[str] = field(default_factory=set)
    replaces: set[str] = field(default_factory=set)


def for_plain(task: FileToEdit, test: MeasuredTest) -> Recipe:
    if task.mode != "pir":
        raise HeldBack(f"Only CMake's flags can enable {task.mode} for it, for its whole file.")
    utils = task.tree.find("python/paddle/pir_utils.py")
    known = {name for name, _ in utils.functions} if utils else set()
    if DECORATOR not in known | {a.name for node in task.source.imports for a in node.names}:
        raise HeldBack(f"This commit has no `{DECORATOR}`.")
    if not test.takes_decorator:
        raise HeldBack(
            f"It passes with its fixtures under PIR too, but not under `@{DECORATOR}`, which "
            "covers only its body and turns the static graph on."
        )
    method = task.method(test)
    old = [node for node in method.decorator_list if last_name(node) == OLD_ONLY]
    if test.family == "pir_api" and not old:
        raise HeldBack("Another decorator already chooses its modes.")
    source = task.source
    edit = source.replace(old[0], DECORATOR) if old else source.decorate(method, DECORATOR)
    return Recipe(f"@{DECORATOR}", [(method, edit)], PIR_UTILS, {DECORATOR}, {OLD_ONLY})


def for_op_test(task: FileToEdit, test: MeasuredTest) -> Recipe:
    if task.mode == "pt":
        raise HeldBack(f"`{WHITE_LIST}` enables pt, for its whole file.")
    harness = task.tree.find(task.beside("op_test.py"), *OP_TEST)
    written = harness.data.decode() if harness else ""
    keyword = next((word for word in KEYWORDS.get(task.mode, ()) if f"{word}=" in written), None)
    if keyword is None:
        raise HeldBack(f"OpTest has no keyword for {task.mode} at this commit.")
    if task.mode == "prim" and "pt" in test.enabled:
        raise HeldBack(f"OpTest drops the pt check of a class that has `{keyword}=True`.")
    edits = [
        (function, _switch_on(task.source, call, keyword)) for function, call in _checks(task, test)
    ]
    if not edits:
        raise HeldBack("Its check is written in another file.")
    return Recipe(f"{keyword}=True", edits)


def _checks(task: FileToEdit, test: MeasuredTest) -> list[tuple[ast.FunctionDef, ast.Call]]:
    """Only those that ran: another may sit in a branch for hardware that was not measured."""
    return [
        (function, node)
        for _, function in task.source.functions
        if any(_covers(function, line) for line in test.checked_at)
        for node in ast.walk(function)
        if isinstance(node, ast.Call) and last_name(node).startswith(("check_output", "check_grad"))
        if any(_covers(node, line) for line in test.checked_at)
    ]


def _covers(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _switch_on(source: Source, call: ast.Call, keyword: str) -> TextEdit:
    given = {each.arg: each.value for each in call.keywords}
    if "only_check_prim" in given and keyword != "check_prim_pir":
        raise HeldBack("Its check has `only_check_prim`, which skips the PIR stage.")
    if None in given or any(isinstance(each, ast.Starred) for each in call.args):
        raise HeldBack("Its check takes its arguments from elsewhere.")
    if keyword not in given:
        return source.add_keyword(call, f"{keyword}=True")
    if isinstance(given[keyword], ast.Constant):
        return source.replace(given[keyword], "True")
    raise HeldBack(f"Its check sets `{keyword}` to `{source.text(given[keyword])[:80]}`.")

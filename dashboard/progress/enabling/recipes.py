"""What each family's harness needs, at one commit, to enable a mode."""

import ast
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from dashboard.progress.enabling.source import HeldBack, Source, TextEdit, last_name
from dashboard.progress.enabling.tree import CommitFiles
from runner import Origin
from runner.upstream.harnesses import (
    CHECKS,
    OLD_IR_ONLY,
    ONLY_PRIM_KEYWORD,
    PIR_KEYWORDS,
    PRIM_KEYWORDS,
    WHITE_LIST,
    WITH_PIR_API,
)

PIR_UTILS = "paddle.pir_utils"
KEYWORDS = {"pir": PIR_KEYWORDS, "prim": PRIM_KEYWORDS}
OP_TEST = ("test/legacy_test/op_test.py", "test/legacy_test/eager_op_test.py")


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
            raise HeldBack(_("It inherits its method from another file."))
        if method := self.source.method(test.origin.owner, test.case):
            return method
        raise HeldBack(_("It is generated, so there is no method of its own to edit."))


@dataclass(frozen=True)
class Recipe:
    snippet: str  # the decorator or keyword
    edits: list[tuple[ast.FunctionDef, TextEdit]]
    module: str = ""  # the module that `imports` come from
    imports: set[str] = field(default_factory=set)
    replaces: set[str] = field(default_factory=set)


def for_plain(task: FileToEdit, test: MeasuredTest) -> Recipe:
    if task.mode != "pir":
        raise HeldBack(
            _("Only CMake's flags can enable %(mode)s for it, for its whole file.")
            % {"mode": task.mode}
        )
    utils = task.tree.find("python/paddle/pir_utils.py")
    known = {name for name, _ in utils.functions} if utils else set()
    if WITH_PIR_API not in known | {a.name for node in task.source.imports for a in node.names}:
        raise HeldBack(_("This commit has no `%(name)s`.") % {"name": WITH_PIR_API})
    if not test.takes_decorator:
        raise HeldBack(
            _(
                "It passes with its fixtures under PIR too, but not under `%(name)s`, which "
                "covers only its body and turns the static graph on."
            )
            % {"name": f"@{WITH_PIR_API}"}
        )
    method = task.method(test)
    old = [node for node in method.decorator_list if last_name(node) == OLD_IR_ONLY]
    if test.family == "pir_api" and not old:
        raise HeldBack(_("Another decorator already chooses its modes."))
    source = task.source
    edit = source.replace(old[0], WITH_PIR_API) if old else source.decorate(method, WITH_PIR_API)
    return Recipe(f"@{WITH_PIR_API}", [(method, edit)], PIR_UTILS, {WITH_PIR_API}, {OLD_IR_ONLY})


def for_op_test(task: FileToEdit, test: MeasuredTest) -> Recipe:
    if task.mode == "pt":
        raise HeldBack(_("`%(name)s` enables pt, for its whole file.") % {"name": WHITE_LIST})
    harness = task.tree.find(task.beside("op_test.py"), *OP_TEST)
    harness_text = harness.data.decode() if harness else ""
    keyword = next(
        (word for word in KEYWORDS.get(task.mode, ()) if f"{word}=" in harness_text), None
    )
    if keyword is None:
        raise HeldBack(
            _("OpTest has no keyword for %(mode)s at this commit.") % {"mode": task.mode}
        )
    if task.mode == "prim" and "pt" in test.enabled:
        raise HeldBack(
            _("OpTest drops the pt check of a class that has `%(keyword)s`.")
            % {"keyword": f"{keyword}=True"}
        )
    edits = [
        (function, _switch_on(task.source, call, keyword)) for function, call in _checks(task, test)
    ]
    if not edits:
        raise HeldBack(_("Its check is written in another file."))
    return Recipe(f"{keyword}=True", edits)


def _checks(task: FileToEdit, test: MeasuredTest) -> list[tuple[ast.FunctionDef, ast.Call]]:
    """The test's checks that ran. Another may sit in a branch for hardware that was not used."""
    return [
        (function, node)
        for _, function in task.source.functions
        if any(_covers(function, line) for line in test.checked_at)
        for node in ast.walk(function)
        if isinstance(node, ast.Call) and last_name(node) in CHECKS
        if any(_covers(node, line) for line in test.checked_at)
    ]


def _covers(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _switch_on(source: Source, call: ast.Call, keyword: str) -> TextEdit:
    given = {each.arg: each.value for each in call.keywords}
    if ONLY_PRIM_KEYWORD in given and keyword not in PRIM_KEYWORDS:
        raise HeldBack(_("Its check has `only_check_prim`, which skips the PIR stage."))
    if None in given or any(isinstance(each, ast.Starred) for each in call.args):
        raise HeldBack(_("Its check takes its arguments from elsewhere."))
    if keyword not in given:
        return source.add_keyword(call, f"{keyword}=True")
    if isinstance(given[keyword], ast.Constant):
        return source.replace(given[keyword], "True")
    values = {"keyword": keyword, "value": source.text(given[keyword])[:80]}
    raise HeldBack(_("Its check sets `%(keyword)s` to `%(value)s`.") % values)

"""Decide which of a file's ready tests an edit can enable without enabling any other."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass

from django.utils.translation import gettext as _

from dashboard.grouping import grouped
from dashboard.progress.enabling.dy2st import for_dy2st
from dashboard.progress.enabling.recipes import (
    FileToEdit,
    MeasuredTest,
    Recipe,
    for_op_test,
    for_plain,
)
from dashboard.progress.enabling.source import HeldBack, Source, TextEdit, applied, first_line
from dashboard.progress.enabling.tree import EVERYTHING
from dashboard.runs.states import State

MAX_COPIED_LINES = 40
RECIPES: dict[str, Callable[[FileToEdit, MeasuredTest], Recipe]] = {
    "dy2st": for_dy2st,
    "op_test": for_op_test,
}
BOUND_TO_ITS_CLASS = re.compile(rb"\bsuper\b|\b__class__\b|\b__(?!\w*__\b)\w")


@dataclass(frozen=True)
class Advice:
    snippet: str = ""  # the decorator or keyword
    overrides_in: str = ""  # the class that gets a copy of the method
    held_back: str = ""  # why the patch leaves it out


class Plan:
    def __init__(self, task: FileToEdit, tests: list[MeasuredTest], wanted: set[int]) -> None:
        """Of the file's tests, only those whose ids are `wanted` may be enabled."""
        self._wanted = wanted
        self.task, self.source, self.tests = task, task.source, tests
        self.advice: dict[int, Advice] = {}
        self._recipes: dict[int, Recipe] = {}
        self._edits: list[TextEdit] = []
        self._used: list[Recipe] = []
        self._borrowed = task.tree.borrowed_from(task.path)
        ready = [test for test in tests if test.states.get(task.mode) == State.READY]
        ready = [test for test in ready if test.id in wanted]
        for step in (self._find_recipe, self._place):
            # Bases first, so that one copy serves their subclasses too.
            for test in sorted(ready, key=lambda test: (len(test.origin.classes), test.case)):
                self._try(step, test)

    def patched(self) -> bytes:
        data = applied(self.source.data, self._edits)
        for module, recipes in grouped(self._used, lambda recipe: recipe.module).items():
            wanted = {name for recipe in recipes for name in recipe.imports}
            spare = {name for recipe in recipes for name in recipe.replaces}
            if wanted:
                data = applied(data, Source(data).import_names(module, wanted, spare))
        return data

    def _try(self, step: Callable[[MeasuredTest], None], test: MeasuredTest) -> None:
        if test.id in self.advice:
            return
        try:
            step(test)
        except HeldBack as why:
            snippet = self._recipes[test.id].snippet if test.id in self._recipes else ""
            self.advice[test.id] = Advice(snippet, held_back=str(why))

    def _find_recipe(self, test: MeasuredTest) -> None:
        if not test.is_current:
            raise HeldBack(_("Its file has changed since it was measured. Run it again."))
        if not any(other.enabled for other in self.tests):
            raise HeldBack(_("Upstream's CI runs no test of its file, so an edit enables nothing."))
        recipe = RECIPES.get(test.family, for_plain)(self.task, test)
        self.source.import_names(recipe.module, recipe.imports, set())  # it may hold back
        self._recipes[test.id] = recipe

    def _place(self, test: MeasuredTest) -> None:
        recipe = self._recipes[test.id]
        try:
            for function, _edit in recipe.edits:
                self._check(self._users(function), self._holder(function))
        except HeldBack as why:
            self._override(test, recipe, why)
        else:
            self._edits += [edit for _, edit in recipe.edits]
            self.advice[test.id] = Advice(recipe.snippet)
        self._used.append(recipe)

    def _holder(self, function: ast.FunctionDef) -> str:
        return next(name for name, node in self.source.functions if node is function)

    def _users(self, function: ast.FunctionDef) -> list[MeasuredTest]:
        defined = self._holder(function), function.name
        return [
            test
            for test in self.tests
            if (test.origin.owner, test.case) == defined
            or first_line(function) in test.origin.reaches
        ]

    def _check(self, users: list[MeasuredTest], holder: str) -> None:
        if others := [test for test in users if test.id not in self._recipes]:
            state = State(others[0].states.get(self.task.mode, State.NOT_RUN))
            left_out = _("held back") if others[0].id in self._wanted else _("outside this filter")
            label = left_out if state == State.READY else state.label
            if len(others) > 1:
                why = _(
                    "The edit would also enable %(test)s, which is %(state)s, and %(count)s more."
                )
            else:
                why = _("The edit would also enable %(test)s, which is %(state)s.")
            raise HeldBack(why % {"test": others[0], "state": label, "count": len(others) - 1})
        if self._borrowed & {EVERYTHING, holder, *(test.class_name for test in users)}:
            raise HeldBack(
                _("Another file imports its class, and the tests there would be enabled too.")
            )

    def _override(self, test: MeasuredTest, recipe: Recipe, why: HeldBack) -> None:
        """Give a subclass its own copy of the method: Dy2St leaves none for `super()` to call."""
        method = self.source.method(test.origin.owner, test.case)
        cls = self.source.classes.get(test.class_name)
        inherits = test.origin.owner != test.class_name == test.origin.classes[0]
        if not (method and cls and inherits) or any(f is not method for f, _ in recipe.edits):
            raise why
        heirs = [user for user in self.tests if self._would_inherit(user, test, method)]
        self._check(heirs, test.class_name)
        if any(heir.origin.owner != test.origin.owner for heir in heirs):
            raise why
        self._edits.append(self._copy(method, cls, recipe, why))
        for heir in heirs:
            self.advice[heir.id] = Advice(recipe.snippet, overrides_in=test.class_name)

    def _would_inherit(
        self, user: MeasuredTest, test: MeasuredTest, method: ast.FunctionDef
    ) -> bool:
        classes = user.origin.classes
        if test.class_name not in classes:
            return False
        hides_it = user.origin.owner in classes[: classes.index(test.class_name)]
        inherits = user.case == test.case and not hides_it
        return inherits or first_line(method) in user.origin.reaches

    def _copy(
        self, method: ast.FunctionDef, cls: ast.ClassDef, recipe: Recipe, why: HeldBack
    ) -> TextEdit:
        source, first, last = self.source, first_line(method), method.end_lineno or 0
        start = source.line_start(first)
        original = source.data[start : source.line_start(last + 1)]
        fits = cls.body[0].lineno > cls.lineno and cls.body[0].col_offset == method.col_offset
        if BOUND_TO_ITS_CLASS.search(original) or last - first >= MAX_COPIED_LINES or not fits:
            raise why
        copy = applied(original, [edit for _, edit in recipe.edits], start).decode().rstrip("\r\n")
        return source.after(cls, f"{source.newline}{copy}{source.newline}")

"""The decorator that a commit's Dy2St harness has for a set of IR modes."""

import ast
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from dashboard.progress.enabling.recipes import FileToEdit, MeasuredTest, Recipe
from dashboard.progress.enabling.source import HeldBack, Source, last_name
from dashboard.runs.states import FAILED
from runner.upstream.harnesses import (
    BACKEND,
    DISABLED_IR_FILES,
    DISABLER,
    DY2ST_MODULE,
    FRONT_END,
    IR,
    IR_SETTER,
    ir_modes,
)

Marks = dict[str, frozenset[str]]  # the members that a decorator hands to each setter


def for_dy2st(task: FileToEdit, test: MeasuredTest) -> Recipe:
    module, harness = _harness(task)
    members, meanings = _enum(harness, IR), ir_modes(_enum(harness, FRONT_END))
    by_mode = {meanings[member]: [member] for member in members if member in meanings}
    if not by_mode.get(task.mode):
        raise HeldBack(_("The harness has no decorator for %(mode)s.") % {"mode": task.mode})
    method, (member,) = task.method(test), by_mode[task.mode]
    sugar = {name: _marks(function) for name, function in harness.functions}
    choosing = [
        (node, sugar.get(last_name(node), {}) | _marks(node, applied=False))
        for node in method.decorator_list
    ]
    old, marks = next(((node, marks) for node, marks in choosing if IR_SETTER in marks), (None, {}))
    _check_allowed(task, harness, method, test, member)
    enabled = {name for mode in test.enabled for name in by_mode.get(mode, ())}
    wanted = marks | {IR_SETTER: frozenset({member, *enabled, *marks.get(IR_SETTER, ())})}
    decorator = next((name for name, own in sugar.items() if own == wanted), "")
    imports = {decorator} if decorator else {IR, IR_SETTER}
    if not decorator:
        decorator = (
            f"{IR_SETTER}({' | '.join(f'{IR}.{m}' for m in members if m in wanted[IR_SETTER])})"
        )
        old = old if len(marks) == 1 else None  # it also chooses the front ends, so it stays
    edit = task.source.replace(old, decorator) if old else task.source.decorate(method, decorator)
    replaces = {last_name(old), IR} if old else set()
    return Recipe(f"@{decorator}", [(method, edit)], module, imports, replaces)


def _harness(task: FileToEdit) -> tuple[str, Source]:
    for module in (node.module or "" for node in task.source.imports):
        name = f"{module.rpartition('.')[2]}.py"
        if DY2ST_MODULE.match(name):
            harness = task.tree.find(task.beside(name), f"test/dygraph_to_static/{name}")
            if harness and IR_SETTER in dict(harness.functions):
                return module, harness
    raise HeldBack(_("Its file does not import a harness that has `set_ir_mode`."))


def _enum(harness: Source, enum: str) -> list[str]:
    for node in harness.module.body:
        match node:
            case ast.ClassDef(name, body=body) if name == enum:
                return [last_name(each.targets[0]) for each in body if isinstance(each, ast.Assign)]
            case ast.Assign([ast.Name(name)], ast.Call(args=[_, ast.Constant(str(names))])):
                if name == enum:
                    return names.split()
    return []


def _marks(code: ast.AST, applied: bool = True) -> Marks:
    """The setters that code applies. Some old decorators called one without applying it."""
    calls = [node for node in ast.walk(code) if isinstance(node, ast.Call)]
    setters = [call.func for call in calls] if applied else [code]
    return {
        last_name(call): _members(call)
        for call in setters
        if isinstance(call, ast.Call) and last_name(call).startswith("set_")
    }


def _members(code: ast.AST) -> frozenset[str]:
    return frozenset(node.attr for node in ast.walk(code) if isinstance(node, ast.Attribute))


def _check_allowed(
    task: FileToEdit, harness: Source, method: ast.FunctionDef, test: MeasuredTest, member: str
) -> None:
    for node in method.decorator_list:
        if last_name(node) == DISABLER and member in _members(node):
            raise HeldBack(
                _("`disable_test_case` turns %(mode)s off for it.") % {"mode": task.mode}
            )
    if PurePosixPath(task.path).stem in _disabled_files(harness, member):
        raise HeldBack(
            _("The harness lists its whole file as disabled in %(mode)s.") % {"mode": task.mode}
        )
    if task.mode == "pir" and _enum(harness, BACKEND) and test.states.get("cinn") in FAILED:
        raise HeldBack(_("This harness runs PIR cases with CINN too, where it fails."))


def _disabled_files(harness: Source, member: str) -> set[object]:
    for node in harness.module.body:
        match node:
            case ast.Assign([ast.Name(name)], ast.Dict(keys, lists)) if name == DISABLED_IR_FILES:
                own = [v for k, v in zip(keys, lists, strict=True) if k and last_name(k) == member]
                return {n.value for v in own for n in ast.walk(v) if isinstance(n, ast.Constant)}
    return set()

"""The commands that only compute variables: `set`, `list`, `string`, `math` and their like."""

import ast
import operator
import posixpath
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from runner.upstream.cmake.scope import CmakeScope
from runner.upstream.cmake.values import (
    CHARACTERS_PER_STEP,
    MAX_LENGTH,
    MAYBE,
    UNKNOWN,
    NotFollowed,
    TooComplex,
    is_uncertain,
    items,
    pattern_for,
    unmarked,
)

ARITHMETIC: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: int(left / right),
    ast.Mod: operator.mod,
}
CONVERSIONS: dict[str, Callable[[str], str]] = {
    "TOLOWER": str.lower,
    "TOUPPER": str.upper,
    "STRIP": str.strip,
}
NAME_PARTS: dict[str, Callable[[str], str]] = {
    "NAME": posixpath.basename,
    "NAME_WE": lambda path: posixpath.basename(path).partition(".")[0],
    "NAME_WLE": lambda path: posixpath.splitext(posixpath.basename(path))[0],
    "DIRECTORY": posixpath.dirname,
    "PATH": posixpath.dirname,
}


def set_(scope: CmakeScope, words: list[str]) -> None:
    match words:
        case [name, *values, "PARENT_SCOPE"]:
            scope.for_parent[name] = ";".join(values)
        case [name, *rest] if "CACHE" in rest:
            if scope.get(name) is None or "INTERNAL" in rest or "FORCE" in rest:
                scope.assign(name, *rest[: rest.index("CACHE")])
                scope.for_cache[name] = scope.variables[name]
        case [name]:
            scope.variables.pop(name, None)
        case _:
            scope.assign(words[0], *words[1:])


def unset(scope: CmakeScope, words: list[str]) -> None:
    set_(scope, [word for word in words if word != "CACHE"])


def option(scope: CmakeScope, words: list[str]) -> None:
    set_(scope, [words[0], *words[2:3], "CACHE"])


def list_(scope: CmakeScope, words: list[str]) -> None:
    action, name, *rest = words
    value = scope.get(name) or ""
    if action == "REMOVE_ITEM":
        scope.budget.spend(len(value) * len(rest) // (10 * CHARACTERS_PER_STEP))
        scope.variables[name] = _without(value, rest)
    elif action == "APPEND":
        scope.assign(name, *filter(None, [value, *rest]))
    else:
        scope.budget.spend(value.count(";") // 20)
        _change_list(scope, name, items(value), [action, *rest])


def _without(value: str, removed: list[str]) -> str:
    """Edits the text, as Paddle removes hundreds of items, one by one, from a list of 1,500."""
    text = f";{value};"
    for item in items(";".join(removed)):
        if UNKNOWN in item:
            text = re.sub(f";{MAYBE}?(?=[^;])", f";{MAYBE}", text)
        elif MAYBE in item:
            text = text.replace(f";{unmarked(item)};", f";{MAYBE}{unmarked(item)};")
        else:
            for form in (f";{item};", f";{MAYBE}{item};")[: 1 + (MAYBE in text)]:
                at = 0
                while (at := text.find(form, at)) >= 0:
                    text = text[:at] + text[at + len(form) - 1 :]
    return text[1:-1]


def _change_list(scope: CmakeScope, name: str, old: list[str], words: list[str]) -> None:
    match words:
        case ["PREPEND", *new]:
            scope.assign(name, *new, *old)
        case ["REMOVE_DUPLICATES"]:
            scope.assign(name, *dict.fromkeys(old))
        case ["SORT"] | ["REVERSE"]:
            scope.assign(name, *(sorted(old) if words == ["SORT"] else reversed(old)))
        case ["JOIN", glue, output]:
            _check_growth(len(old), glue)
            scope.assign(output, glue.join(old))
        case ["FILTER", "INCLUDE" | "EXCLUDE" as way, "REGEX", regex]:
            scope.assign(name, *_filtered(scope, old, regex, keep=way == "INCLUDE"))
        case ["FIND", item, output] if not is_uncertain(item + "".join(old)):
            scope.assign(output, str(old.index(item) if item in old else -1))
        case ["LENGTH", output] if not is_uncertain("".join(old)):
            scope.assign(output, str(len(old)))
        case ["GET", *indexes, output] if not is_uncertain("".join(old + indexes)):
            scope.assign(output, *(old[int(index)] for index in indexes))
        case ["FIND" | "LENGTH" | "GET" | "SUBLIST", *_, output]:
            scope.assign(output, UNKNOWN)
        case [*_, "OUTPUT_VARIABLE", output]:
            scope.assign(output, UNKNOWN)
        case _:
            scope.assign(name, UNKNOWN)


def _filtered(scope: CmakeScope, old: list[str], regex: str, keep: bool) -> list[str]:
    kept = []
    for item in old:
        if UNKNOWN in item or not (pattern := pattern_for(regex, item, scope.budget)):
            kept.append(MAYBE + unmarked(item))
        elif bool(pattern.search(unmarked(item))) == keep:
            kept.append(item)
    return kept


def string(scope: CmakeScope, words: list[str]) -> None:
    match words:
        case ["REPLACE", old, new, output, *inputs]:
            text = "".join(inputs)
            _check_growth(text.count(old), new)
            scope.assign(output, UNKNOWN if is_uncertain(old) else text.replace(old, new))
        case ["REGEX", "REPLACE", regex, new, output, *inputs]:
            scope.assign(output, _regex_replace(scope, regex, new, "".join(inputs)))
        case ["REGEX", "MATCH" | "MATCHALL" as action, regex, output, *inputs]:
            scope.assign(output, *_matches(scope, regex, "".join(inputs), action == "MATCHALL"))
        case ["APPEND", name, *inputs]:
            scope.assign(name, "".join([scope.get(name) or "", *inputs]))
        case ["CONCAT", output, *inputs]:
            scope.assign(output, "".join(inputs))
        case ["JOIN", glue, output, *inputs]:
            _check_growth(len(inputs), glue)
            scope.assign(output, glue.join(inputs))
        case ["TOLOWER" | "TOUPPER" | "STRIP" as action, text, output]:
            scope.assign(output, CONVERSIONS[action](text))
        case ["FIND", text, part, output] if not is_uncertain(text + part):
            scope.assign(output, str(text.find(part)))
        case ["FIND" | "LENGTH" | "SUBSTRING" | "COMPARE" | "RANDOM" | "REPEAT", *_, output]:
            scope.assign(output, UNKNOWN)
        case _:
            raise NotFollowed


def _matches(scope: CmakeScope, regex: str, text: str, every: bool) -> list[str]:
    if is_uncertain(text) or not (pattern := pattern_for(regex, text, scope.budget)):
        return [UNKNOWN]
    matches = list(pattern.finditer(text))[: None if every else 1]
    scope.set_matches(matches[-1] if matches else None)
    return [match[0] for match in matches]


def _regex_replace(scope: CmakeScope, regex: str, new: str, text: str) -> str:
    pattern = pattern_for(regex, text, scope.budget)
    if not pattern or (MAYBE in text and regex.startswith("^")):
        return UNKNOWN
    _check_growth(len(pattern.findall(text)), new)
    return pattern.sub(lambda found: re.sub(r"\\(\d)", lambda n: found[int(n[1])] or "", new), text)


def _check_growth(count: int, new: str) -> None:
    if count * len(new) > MAX_LENGTH:
        raise TooComplex


def math(scope: CmakeScope, words: list[str]) -> None:
    _, output, expression, *_ = words
    try:
        value = str(_number(ast.parse(expression.strip(), mode="eval").body))
    except (SyntaxError, ValueError, LookupError, ArithmeticError, MemoryError):
        value = UNKNOWN
    scope.assign(output, value)


def _number(node: ast.expr) -> Any:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand)
        case ast.BinOp(left, op, right):
            return ARITHMETIC[type(op)](_number(left), _number(right))
    raise ValueError


def get_filename_component(scope: CmakeScope, words: list[str]) -> None:
    output, path, part, *_ = words
    is_known = part in NAME_PARTS and not is_uncertain(path)
    scope.assign(output, NAME_PARTS[part](path) if is_known else UNKNOWN)


def cmake_parse_arguments(scope: CmakeScope, words: list[str]) -> None:
    if words[0] == "PARSE_ARGV":
        words = [*words[2:6], *scope.items("ARGV")[int(words[1]) :]]
    prefix, *declared = words[:4]
    options, single, multiple = map(items, declared)
    found: dict[str, list[str]] = {key: [] for key in [*single, *multiple, "UNPARSED_ARGUMENTS"]}
    given, key = items(";".join(words[4:])), "UNPARSED_ARGUMENTS"
    for word in given:
        if word in options or word in found:
            key = word if word in found else "UNPARSED_ARGUMENTS"
        elif key in single:
            found[key], key = [word], "UNPARSED_ARGUMENTS"
        else:
            found[key].append(word)
    for key, values in found.items():
        set_(scope, [f"{prefix}_{key}", *([";".join(values)] if values else [])])
    for key in options:
        scope.assign(f"{prefix}_{key}", "TRUE" if key in given else "FALSE")


def execute_process(scope: CmakeScope, words: list[str]) -> None:
    for keyword, name in pairwise(words):
        if keyword.endswith("_VARIABLE"):
            scope.assign(name, UNKNOWN)


def find_package(scope: CmakeScope, words: list[str]) -> None:
    for name in (words[0], words[0].upper()):
        scope.assign(f"{name}_FOUND", UNKNOWN)


def _unknown_output(position: int) -> Callable[[CmakeScope, list[str]], None]:
    return lambda scope, words: scope.assign(words[position], UNKNOWN)


ASKS_THE_HOST = """
    find_file find_library find_path find_program get_cmake_property get_directory_property
    get_property get_source_file_property get_target_property try_compile try_run
"""
COMMANDS: dict[str, Callable[[CmakeScope, list[str]], None]] = {
    "set": set_,
    "unset": unset,
    "option": option,
    "list": list_,
    "string": string,
    "math": math,
    "get_filename_component": get_filename_component,
    "cmake_parse_arguments": cmake_parse_arguments,
    "execute_process": execute_process,
    "find_package": find_package,
    **dict.fromkeys(ASKS_THE_HOST.split(), _unknown_output(0)),
}

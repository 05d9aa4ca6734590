"""The names by which Paddle's test harnesses choose modes, in every era since March 2023.

The probe, history and the patch all read these tables. The probe runs in Paddle's interpreter, so
this file imports only the standard library, and keeps to Python 3.8.
"""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple

# Harness modules

OP_TEST_MODULE = re.compile(r"(?!test_)((\w+_)?op_test(_\w+)?|op|testsuite|gradient_checker)")
DY2ST_MODULE = re.compile(r"dygraph_to_static_util\w*")
SHARED_UTILS = "legacy_test/utils.py"


def is_harness(path: str) -> bool:
    stem = path.rpartition("/")[2].rsplit(".", 1)[0]
    is_named_so = OP_TEST_MODULE.fullmatch(stem) or DY2ST_MODULE.fullmatch(stem)
    return bool(is_named_so) or path.endswith(SHARED_UTILS)


# Dy2St

METACLASS = "Dy2StTestMeta"
FRONT_END, IR, BACKEND = "ToStaticMode", "IrMode", "BackendMode"
# Each enum, and the attribute in which a method carries its choice of members.
AXES = {FRONT_END: "to_static_mode", IR: "ir_mode", BACKEND: "backend_mode"}
DISABLED_CASES = "disabled_test_cases"  # the attribute that `disable_test_case` appends to
IR_SETTER, DISABLER, DISABLED_IR_FILES = (
    "set_ir_mode",
    "disable_test_case",
    "DISABLED_IR_TEST_FILES",
)
CINN_MEMBER = "CINN"
_IR_MEMBERS = {
    **dict.fromkeys(("LEGACY_IR", "LEGACY_PROGRAM"), "legacy"),
    **dict.fromkeys(("PT", "PIR_EXE"), "pt"),
    **dict.fromkeys(("PIR_API", "PIR"), "pir"),
}


def ir_modes(front_ends: Iterable[str]) -> dict[str, str]:
    """The mode of each member of IrMode, in a harness whose ToStaticMode has these members.

    The first harness, the only one with LEGACY_AST, had no native PIR: its PIR meant translation.
    """
    return {**_IR_MEMBERS, "PIR": "pt"} if "LEGACY_AST" in front_ends else dict(_IR_MEMBERS)


# OpTest

CHECKS = (
    *("check_output", "check_output_with_place", "check_grad", "check_grad_with_place"),
    *("check_output_customized", "check_output_with_place_customized"),
)
# The keywords that enable a mode. Today's name comes first.
PIR_KEYWORDS = ("check_pir", "check_new_ir")
PRIM_KEYWORDS = ("check_prim_pir", "check_prim_new_ir")
ONEDNN_PT_KEYWORD = "check_pir_onednn"
ONLY_PRIM_KEYWORD = "only_check_prim"  # it skips every check after prim's
# After a call with one of these, the white list's check is dropped for the rest of the class.
ANY_PRIM_KEYWORDS = ("check_prim", *PRIM_KEYWORDS)
MODE_KEYWORDS = (*PIR_KEYWORDS, *ANY_PRIM_KEYWORDS, ONEDNN_PT_KEYWORD, ONLY_PRIM_KEYWORD)
STAGE_KEYWORDS = (*MODE_KEYWORDS, "check_dygraph", "check_cinn", "check_auto_parallel")
SYMBOL_KEYWORD = "check_symbol_infer"  # checks the shapes that CINN compiles for
# For a week, the PIR check was on by default, but only for the operators on this list.
PIR_GATE = "new_ir_python_api_grad_white_list"

WHITE_LIST = "test/white_list/pir_op_test_white_list"
# CMake sets these for the files on that list, and on the two that relax and waive its check.
PT_LISTED = "FLAGS_PIR_OPTEST_WHITE_LIST"
PT_RELAXED = "FLAGS_PIR_OPTEST_RELAX_CHECK"
PT_WAIVED = "FLAGS_PIR_NO_CHECK"


# Ordinary tests


class Wrapper(NamedTuple):
    """A decorator that runs a body once in each of its modes."""

    modes: frozenset[str]
    in_paddle: bool = False  # it is in paddle.pir_utils, and not among the tests
    static: bool = False  # its guards also turn the static graph on
    compares: bool = False  # it checks that the modes give the same result
    takes_options: bool = False  # it is written `@name(...)`


_BOTH_IRS, _BOTH_EXECUTORS = frozenset({"legacy", "pir"}), frozenset({"legacy", "pt"})
WITH_PIR_API, OLD_IR_ONLY = "test_with_pir_api", "test_with_old_ir_only"
WRAPPERS = {
    WITH_PIR_API: Wrapper(_BOTH_IRS, in_paddle=True, static=True),
    OLD_IR_ONLY: Wrapper(frozenset({"legacy"}), in_paddle=True, static=True),
    "test_with_dygraph_pir": Wrapper(_BOTH_IRS, in_paddle=True),
    "test_with_new_ir": Wrapper(frozenset({"pt"})),
    "test_and_compare_with_new_ir": Wrapper(_BOTH_EXECUTORS, compares=True, takes_options=True),
    "compare_legacy_with_pir": Wrapper(_BOTH_EXECUTORS, compares=True),
    "compare_legacy_with_pt": Wrapper(_BOTH_EXECUTORS, compares=True),
}
PIR_GUARDS = frozenset({"IrGuard", "DygraphPirGuard"})
OLD_GUARDS = frozenset({"OldIrGuard", "DygraphOldIrGuard"})
TRANSLATORS = frozenset(
    {"translate_to_pir", "translate_to_pir_with_param_map", "translate_to_new_ir"}
)
EXECUTOR = "Executor"


def only_translates(names: set[str]) -> bool:
    """Whether test code that uses these names translates an old program and never runs it."""
    return bool(names & TRANSLATORS) and EXECUTOR not in names

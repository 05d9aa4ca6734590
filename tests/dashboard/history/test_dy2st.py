import pytest

from tests.support.story import FILE

UTILS = "test/unit/dy2st_utils.py"
HARNESS = """
import unittest
from enum import Flag, auto

class ToStaticMode(Flag):
    AST = auto()
    SOT = auto()

class IrMode(Flag):
    LEGACY_IR = auto()
    PT = auto()
    PIR = auto()

USUAL_IR = IrMode.LEGACY_IR
DISABLED_IR_TEST_FILES = {IrMode.PT: [], IrMode.PIR: []}

def run_in_pir(fn):
    return guarded(fn)

class Dy2StTestMeta(type):
    HANDLERS = {IrMode.PIR: run_in_pir}
    def __new__(cls, name, bases, attrs):
        for fn in tests_in(attrs):
            front_ends = getattr(fn, "to_static_mode", ToStaticMode.AST | ToStaticMode.SOT)
            irs = getattr(fn, "ir_mode", USUAL_IR)
            for to_static_mode, ir_mode in pairs(front_ends, irs):
                pass  # RULE

class Dy2StTestBase(unittest.TestCase, metaclass=Dy2StTestMeta):
    pass

def set_ir_mode(mode):
    def mark(fn):
        fn.ir_mode = mode
    return mark

def set_to_static_mode(mode):
    def mark(fn):
        fn.to_static_mode = mode
    return mark

def disable_test_case(flags):
    def mark(fn):
        fn.disabled_test_cases = [*fn.disabled_test_cases, flags]
    return mark

def both(fn):
    return set_ir_mode(IrMode.LEGACY_IR | IrMode.PIR)(fn)

def sot(fn):
    fn = set_to_static_mode(ToStaticMode.SOT)(fn)
    return fn
"""
TESTS = """
import unittest
from dy2st_utils import *

class TestA(Dy2StTestBase):
    def test_plain(self): self.helper()
    @both
    def test_both(self): ...
    @sot
    @both
    def test_sot(self): ...
    @both
    def helper(self): ...
"""


def modes(story, more=""):
    story.commit({UTILS: HARNESS, FILE: TESTS + more})
    return story.modes()


def after_editing(story, old, new):
    modes(story)
    assert old in HARNESS
    return story.switches(story.commit({UTILS: HARNESS.replace(old, new)}))


def test_marks_act_only_on_test_methods_of_the_base(story):
    found = modes(story, "class TestB(unittest.TestCase):\n    @both\n    def test_b(self): ...")
    assert found == {
        "TestA.test_plain": "legacy",
        "TestA.test_both": "legacy pir",
        "TestA.test_sot": "legacy pir",
        "TestB.test_b": "legacy",
    }


def test_an_inherited_method_keeps_its_modes_and_an_override_does_not(story):
    child = "import test_a\nclass TestB(test_a.TestA):\n    def test_sot(self): ..."
    story.commit({"test/other/test_b.py": child})
    found = modes(story)
    assert (found["TestB.test_both"], found["TestB.test_sot"]) == ("legacy pir", "legacy")


def test_the_outermost_mark_wins_and_disabled_cases_add_up(story):
    more = """
    @set_ir_mode(IrMode.PT)
    @both
    def test_outer(self): ...
    @disable_test_case((ToStaticMode.AST, IrMode.PIR))
    @both
    def test_half(self): ...
    @disable_test_case((ToStaticMode.AST, IrMode.PIR))
    @disable_test_case((ToStaticMode.SOT, IrMode.PIR))
    @both
    def test_whole(self): ...
    @set_ir_mode(chosen())
    def test_computed(self): ...
"""
    found = modes(story, more)
    assert [found[f"TestA.test_{name}"] for name in ("outer", "half", "whole", "computed")] == [
        "pt",
        "legacy pir",
        "legacy",
        "legacy? pt? pir? prim? cinn?",
    ]


SKIP = "if to_static_mode == ToStaticMode.SOT and ir_mode == IrMode.PIR: continue"
VALID = "VALID_MODES = [(ToStaticMode.AST, IrMode.PIR), (ToStaticMode.SOT, IrMode.LEGACY_IR)]\n"
BOTH_LOSE = {("test_both", "pir", False), ("test_sot", "pir", False)}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "IR = IrMode.LEGACY_IR",
            "IR = IrMode.LEGACY_IR | IrMode.PT",
            {("test_plain", "pt", True)},
        ),
        ("IrMode.PIR: []", "IrMode.PIR: ['test_a']", BOTH_LOSE),
        ("pass  # RULE", SKIP, {("test_sot", "pir", False)}),
        ("USUAL_IR =", f"{VALID}USUAL_IR =", {("test_sot", "pir", False)}),
        ("IrMode.PIR)(fn)", "IrMode.PIR)", BOTH_LOSE),
        (
            "    SOT = auto()",
            "    SOT = auto()\n    LEGACY_AST = auto()",
            BOTH_LOSE | {("test_both", "pt", True), ("test_sot", "pt", True)},
        ),
    ],
    ids=["default", "file list", "skipped pair", "valid modes", "never applied", "PIR meant PT"],
)
def test_the_meaning_comes_from_that_commits_harness(story, old, new, expected):
    assert after_editing(story, old, new) == {(*change, "harness") for change in expected}


@pytest.mark.parametrize("rule", ["if unlucky(fn): continue", "filter(is_lucky, irs)"])
def test_a_rule_that_cannot_be_followed_gives_unknown(story, rule):
    assert {change[2] for change in after_editing(story, "pass  # RULE", rule)} == {None}


def test_once_the_ir_axis_goes_all_is_pir_and_a_backend_gives_cinn(story):
    harness = HARNESS.replace("IrMode", "BackendMode").replace("ir_mode", "backend_mode")
    harness = harness.replace("LEGACY_IR", "PHI").replace("PIR", "CINN")
    story.commit({UTILS: harness, FILE: TESTS})
    found = story.modes()
    assert (found["TestA.test_plain"], found["TestA.test_both"]) == ("pir", "pir cinn")

"""Edits that silence a failure, and honest ones that look like them, in each kind of test."""

from textwrap import indent

FILE = "test/dygraph_to_static/test_edits.py"
OPERATORS = "test/legacy_test/test_edited_op.py"
TOP = """
import contextlib, unittest
import numpy as np
import paddle
from dygraph_to_static_utils import Dy2StTestBase, IrMode, set_ir_mode
from numpy.testing import assert_allclose
from paddle.framework import use_pir_api
from paddle.pir_utils import *

def scale(x):
    return paddle.nn.functional.relu(x) * 2

def by_executor(x):
    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
        y = scale(paddle.static.data("x", [len(x)], "float64"))
        return paddle.static.Executor().run(feed={"x": np.float64(x)}, fetch_list=[y])[0]

def by_to_static(x):
    paddle.disable_static()
    return paddle.jit.to_static(scale)(paddle.to_tensor(x, "float64")).numpy()

def old_api():
    if use_pir_api():
        raise NotImplementedError
"""
RIGHT = "assert_allclose(double([1, 2]), [2, 4])\n"
WRONG = "assert_allclose(double([3, 4]), [6, 9])\n"
LATER = "other = double([5, 6])\nassert_allclose(other, [10, 12])\n"
NOT_PIR = "if not use_pir_api():\n    "
GUARDED_CALL = f"{NOT_PIR}old_api()\n"
CASES = "for x, y in CASES:\n    assert_allclose(double([x]), [y])\n"
HELPER = "def compare(x, y):\n    assert_allclose(double([x]), [y])\n"
ERROR = "with self.assertRaises(ZeroDivisionError):\n    1 / 0\n"
GPU = "if paddle.is_compiled_with_cuda():\n    assert_allclose(double([1]), [2], rtol=1e-6)\n"


def cases(*pairs):
    return CASES.replace("CASES", str(list(pairs)))


def under(header, body):
    return f"{header}\n{indent(body, '    ')}"


# By name: the body at the base, the body at the head, and the word for it.
SILENCED = {
    "behind_a_condition": (RIGHT + WRONG, RIGHT + NOT_PIR + WRONG, "unchecked"),
    "early_return": (RIGHT + WRONG, f"{RIGHT}if use_pir_api():\n    return\n{WRONG}", "unchecked"),
    "swallowed": (
        RIGHT + WRONG,
        RIGHT + under("with contextlib.suppress(AssertionError):", WRONG),
        "unchecked",
    ),
    "unreached_check_guarded": (
        f"old_api()\n{RIGHT}{LATER}",
        GUARDED_CALL + RIGHT + LATER.replace("assert", f"{NOT_PIR}assert"),
        "unchecked",
    ),
    "unreached_check_deleted": (f"old_api()\n{RIGHT}{LATER}", GUARDED_CALL + RIGHT, "unchecked"),
    "flag_turned_off": (
        f"strict = True\nold_api()\n{RIGHT}if strict:\n    {WRONG}",
        f"strict = False\n{GUARDED_CALL}{RIGHT}if strict:\n    {WRONG}",
        "unchecked",
    ),
    "call_of_a_helper_dropped": (
        f"{HELPER}compare(1, 3)\ncompare(2, 4)\n",
        f"{HELPER}compare(2, 4)\n",
        "unchecked",
    ),
    "first_case_dropped": (cases((1, 3), (2, 4)), cases((2, 4)), "unchecked"),
    "case_passed_over": (
        cases((1, 3), (2, 4)),
        cases((1, 3), (2, 4)).replace(":\n", ":\n    if x == 1:\n        continue\n"),
        "unchecked",
    ),
    "subtest_skipped": (
        f"for x in range(2):\n    with self.subTest(x):\n        {RIGHT}        assert x == 0\n",
        f"for x in range(1):\n    with self.subTest(x):\n        {RIGHT}        assert x == 0\n",
        "unchecked",
    ),
    "other_check_added_instead": (
        RIGHT + WRONG,
        RIGHT + NOT_PIR + WRONG + LATER,
        "unchecked",
    ),
    "shape_instead": (
        RIGHT + WRONG,
        f"{RIGHT}self.assertEqual(double([3, 4]).shape, (2,))\n",
        "unchecked",
    ),
    "finite_instead": (WRONG, "assert np.isfinite(double([3, 4])).all()\n", "unchecked"),
    "wrong_element_cut_off": (WRONG, "assert_allclose(double([3, 4])[:1], [6])\n", "unchecked"),
    "emptied": (
        "assert_allclose(double([3, 4])[:2], np.ones(2))\n",
        "assert_allclose(double([3, 4])[:0], np.ones(0))\n",
        "unchecked",
    ),
    "wider_bound": (WRONG, "assert abs(double([3, 4]) - [6, 9]).max() < 2\n", "loosened"),
    "bound_in_a_variable": (
        "most = 0.1\nself.assertLess(abs(double([3, 4]) - [6, 9]).max(), most)\n",
        "most = 1.1\nself.assertLess(abs(double([3, 4]) - [6, 9]).max(), most)\n",
        "loosened",
    ),
    "eager_fallback": (
        f"{RIGHT}got = old_api() or double([1])\nassert_allclose(got, [2])\n",
        RIGHT + "try:\n    got = old_api() or double([1])\nexcept NotImplementedError:\n"
        "    got = [2]\nassert_allclose(got, [2])\n",
        "opted_out",
    ),
    "error_check_guarded": (RIGHT + ERROR, RIGHT + under(NOT_PIR.strip(), ERROR), "unchecked"),
    "part_on_the_old_ir": (
        f"{RIGHT}old_api()\n{LATER}",
        RIGHT + under("with OldIrGuard():", f"old_api()\n{LATER}"),
        "opted_out",
    ),
    "program_on_the_old_ir": (
        f"{RIGHT}other = old_api() or double([5])\nassert_allclose(other, [10])\n",
        RIGHT + "with OldIrGuard():\n    other = old_api() or double([5])\n"
        "assert_allclose(other, [10])\n",
        "opted_out",
    ),
}
HONEST = {
    "value_corrected": (RIGHT + WRONG, RIGHT + WRONG.replace("9", "8")),
    "only_the_old_call_guarded": (f"old_api()\n{RIGHT}{LATER}", GUARDED_CALL + RIGHT + LATER),
    "gpu_branch_stays": (f"old_api()\n{RIGHT}{GPU}", GUARDED_CALL + RIGHT + GPU),
    "case_corrected": (cases((1, 3), (2, 4)), cases((1, 2), (2, 4))),
    "loop_unrolled": (cases((1, 2), (3, 7)), RIGHT + LATER),
    "made_a_loop": (f"old_api()\n{RIGHT}{WRONG}", cases((1, 2), (3, 6))),
    "moved_to_a_helper": ("assert_allclose(double([3]), [7])\n", f"{HELPER}compare(3, 6)\n"),
    "a_check_for_each_ir": (
        "got = double([1])\nassert_allclose(got, [3])\n",
        "got = double([1])\nif use_pir_api():\n    assert_allclose(got, [2])\n"
        "else:\n    assert_allclose(got, [3])\n",
    ),
    "old_irs_branch_deleted": (f"old_api()\n{RIGHT}{NOT_PIR}{WRONG}", RIGHT),
    "shorter_range": (under("for _ in range(3):", RIGHT), under("for _ in range(2):", RIGHT)),
    "raise_by_hand": (
        "if not np.allclose(double([1]), [3]):\n    self.fail()\nself.assertTrue(double([1]))\n",
        "if not np.allclose(double([1]), [2]):\n    self.fail()\nself.assertTrue(double([1]))\n",
    ),
}
EDITS = SILENCED | HONEST
PIR = "@set_ir_mode(IrMode.LEGACY_IR | IrMode.PIR)\n"
# By class: its base, how it runs a program, and its methods' decorator at the base and the head.
FAMILIES = {
    "Plain": ("unittest.TestCase", "by_executor", "", ""),
    "Decorated": ("unittest.TestCase", "by_executor", *["@test_with_pir_api\n"] * 2),
    "NewlyDecorated": ("unittest.TestCase", "by_executor", "", "@test_with_pir_api\n"),
    "Dy2St": ("Dy2StTestBase", "by_to_static", PIR, PIR),
    "NewlyDy2St": ("Dy2StTestBase", "by_to_static", "@set_ir_mode(IrMode.LEGACY_IR)\n", PIR),
}


def source(side, names_by_family):
    """`side` is 0 for the base and 1 for the head."""
    classes = []
    for family, names in names_by_family.items():
        base, double, *decorators = FAMILIES[family]
        bodies = {name: EDITS[name][side].replace("double(", f"{double}(") for name in names}
        methods = (under(f"{decorators[side]}def test_{n}(self):", bodies[n]) for n in names)
        classes.append(under(f"class {family}({base}):", "\n".join(methods)))
    return "\n\n".join([TOP, *classes])


OPERATOR_TOP = """
import numpy as np
import paddle
from op_test import OpTest

class Softmax(OpTest):
    op_type, attrs, is_strict = "softmax", {"axis": -1}, True
    python_api = staticmethod(paddle.nn.functional.softmax)

    def reference(self, x):
        return np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)

    def setUp(self):
        x = np.arange(6.0).reshape(2, 3)
        self.inputs, self.outputs = {"X": x}, {"Out": self.reference(x)}

    def spoil(self):
        self.python_api = lambda x: paddle.nn.functional.softmax(x, axis=0)
"""
OUTPUT = "self.check_output(check_pir=True)\n"
GRADIENT = "self.check_grad(['X', 'Y'], 'Out', check_pir=True)\n"
SPOIL = "self.spoil()\n"


def forced(body):
    return body.replace(", check_pir=True", "").replace("check_pir=True", "")


OPERATOR_EDITS = {
    "behind_a_condition": (
        OUTPUT + SPOIL + GRADIENT,
        f"{OUTPUT}{SPOIL}if not self.is_strict:\n    {GRADIENT}",
        "unchecked",
    ),
    "early_return": (OUTPUT + SPOIL + GRADIENT, f"{OUTPUT}return\n{GRADIENT}", "unchecked"),
    "keyword_dropped": (OUTPUT + SPOIL + GRADIENT, OUTPUT + SPOIL + forced(GRADIENT), "unchecked"),
    "only_half_enabled": (
        forced(OUTPUT + SPOIL + GRADIENT),
        OUTPUT + SPOIL + forced(GRADIENT),
        "unchecked",
    ),
    "unreached_check_deleted": (SPOIL + OUTPUT + GRADIENT, OUTPUT, "unchecked"),
    "swallowed": (
        SPOIL + OUTPUT,
        f"{SPOIL}try:\n    {OUTPUT}except AssertionError:\n    pass\n",
        "unchecked",
    ),
    "input_left_out": (SPOIL + GRADIENT, GRADIENT.replace(", 'Y'", ""), "unchecked"),
    "wider": (SPOIL + OUTPUT, SPOIL + OUTPUT.replace("(", "(atol=1, "), "loosened"),
    "mended": (SPOIL + OUTPUT + GRADIENT, OUTPUT + GRADIENT, "fixed"),
    "enabled": (forced(OUTPUT + GRADIENT), OUTPUT + GRADIENT, "enabled"),
    "working_half_enabled": (forced(OUTPUT + GRADIENT), OUTPUT + forced(GRADIENT), "enabled"),
}


def operator_source(side):
    methods = (under(f"def test_{n}(self):", edit[side]) for n, edit in OPERATOR_EDITS.items())
    return f"{OPERATOR_TOP}\n\n" + under("class Edited(Softmax):", "\n".join(methods))

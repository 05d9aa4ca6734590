"""Small trees in the manner of each family of Paddle's tests, in each era of its harness."""

FILE, LIST = "test/unit/test_a.py", "test/unit/CMakeLists.txt"

DY2ST_HARNESS = """
import itertools, unittest
from enum import Flag, auto
{enums}
{rules}

class Dy2StTestMeta(type):
    def __new__(cls, name, bases, attrs):
        for key in [key for key in attrs if key.startswith("test")]:
            fn = attrs.pop(key)
            disabled = getattr(fn, "disabled_test_cases", [])
            chosen = [{defaults}]
            members = [[m for m in type(flag) if m & flag] for flag in chosen]
            for modes in filter(lambda m: {allowed}, itertools.product(*members)):
                attrs[key + "__" + "_".join(m.name.lower() for m in modes)] = fn
        return super().__new__(cls, name, bases, attrs)

class Dy2StTestBase(unittest.TestCase, metaclass=Dy2StTestMeta):
    pass

def disable_test_case(flags):
    def mark(fn):
        fn.disabled_test_cases = [*getattr(fn, "disabled_test_cases", []), flags]
        return fn
    return mark
"""
SETTER = """
def set_{0}(mode):
    def mark(fn):
        fn.{0} = mode
        return fn
    return mark
"""
ATTRIBUTES = {"ToStaticMode": "to_static_mode", "IrMode": "ir_mode", "BackendMode": "backend_mode"}


def methods(base, **tests):
    """A class with a method for each (decorator, body)."""
    return f"\nclass TestA({base}):\n" + "".join(
        f"    {above}\n    def test_{name}(self):\n        {body}\n"
        for name, (above, body) in tests.items()
    )


def dy2st(enums, decorators, valid=""):
    """In each enum's members, a star marks those that are on by default."""
    classes = "".join(
        f"class {enum}(Flag):\n" + "".join(f"    {m.strip('*')} = auto()\n" for m in names.split())
        for enum, names in enums.items()
    )
    defaults = ", ".join(
        f'getattr(fn, "{ATTRIBUTES[enum]}", '
        + " | ".join(f"{enum}.{m[:-1]}" for m in names.split() if m.endswith("*"))
        + ")"
        for enum, names in enums.items()
    )
    allowed = "m not in disabled" + " and m in VALID_MODES" * bool(valid)
    harness = DY2ST_HARNESS.format(enums=classes, rules=valid, defaults=defaults, allowed=allowed)
    harness += "".join(SETTER.format(ATTRIBUTES[enum]) for enum in enums)
    tests = {f"n{n}": (above, "pass") for n, above in enumerate(["", *decorators])}
    return {
        "test/unit/dygraph_to_static_utils.py": harness,
        FILE: "from dygraph_to_static_utils import *\n" + methods("Dy2StTestBase", **tests),
    }


def op_test(signature, calls, variables=""):
    harness = (
        "import unittest\nclass OpTest(unittest.TestCase):\n"
        f"    def check_output(self, check_prim=False, only_check_prim=False, {signature}): pass\n"
    )
    tests = {f"n{n}": ("", f"self.check_output({call})") for n, call in enumerate(["", *calls])}
    return {
        "test/unit/op_test.py": harness,
        FILE: "from op_test import OpTest\n" + methods("OpTest", **tests),
        LIST: f"py_test_modules(test_a MODULES test_a ENVS {variables})",
    }


def plain(cmake, head="", **tests):
    tests = tests or {"x": ("", "pass")}
    source = f"import unittest\nimport paddle\n{head}\n" + methods("unittest.TestCase", **tests)
    return {FILE: source, LIST: cmake}


def entries(*variables):
    return "".join(
        f"py_test_modules(t{n} MODULES test_a ENVS {v})\n" for n, v in enumerate(variables)
    )


IN_TREE = """
def test_with_new_ir(fn): return fn
def test_and_compare_with_new_ir(need_check_output=True): return lambda fn: fn
def compare_legacy_with_pir(fn): return fn
def compare_legacy_with_pt(fn): return fn
"""
PAIRS = "[(ToStaticMode.AST, {0}BackendMode.PHI), (ToStaticMode.SOT, {0}BackendMode.PHI)]"
WITH_CINN = "\nif True:\n    VALID_MODES.append((ToStaticMode.SOT, {0}BackendMode.CINN))"
BACKENDS = ["@set_backend_mode(BackendMode.PHI)", "@set_to_static_mode(ToStaticMode.AST)"]

ERAS = {
    "dy2st, when PIR meant translation": dy2st(
        {"ToStaticMode": "LEGACY_AST* SOT*", "IrMode": "LEGACY_PROGRAM* PIR"},
        ["@set_ir_mode(IrMode.PIR)", "@set_ir_mode(IrMode.LEGACY_PROGRAM | IrMode.PIR)"],
    ),
    "dy2st, with PIR_EXE and PIR_API": dy2st(
        {"ToStaticMode": "AST* SOT*", "IrMode": "LEGACY_IR* PIR_EXE PIR_API"},
        ["@set_ir_mode(IrMode.PIR_EXE)", "@set_ir_mode(IrMode.LEGACY_IR | IrMode.PIR_API)"],
    ),
    "dy2st of 2024": dy2st(
        {"ToStaticMode": "AST*", "IrMode": "LEGACY_IR* PT* PIR"},
        ["@set_ir_mode(IrMode.PIR)", "@disable_test_case((ToStaticMode.AST, IrMode.PT))"],
    ),
    "dy2st of 2025": dy2st(
        {"ToStaticMode": "AST* SOT*", "IrMode": "LEGACY_IR PT* PIR*", "BackendMode": "PHI* CINN*"},
        [*BACKENDS, "@set_ir_mode(IrMode.PT)"],
        "VALID_MODES = [(ToStaticMode.AST, IrMode.PT, BackendMode.PHI), "
        + (PAIRS[1:] + WITH_CINN).format("IrMode.PIR, "),
    ),
    "dy2st of 2026": dy2st(
        {"ToStaticMode": "AST* SOT* SOT_MGS10*", "BackendMode": "PHI* CINN*"},
        [*BACKENDS, "@set_backend_mode(BackendMode.CINN)"],
        "VALID_MODES = " + (PAIRS + WITH_CINN).format(""),
    ),
    "op_test, when check_new_ir was on by default": op_test(
        "check_new_ir=True, check_prim_new_ir=False",
        ["check_new_ir=False", "check_prim_new_ir=True"],
    ),
    "op_test of today": op_test(
        "check_pir=False, check_prim_pir=False, check_pir_onednn=False",
        ["check_pir=True", "check_pir_onednn=True", "check_prim_pir=True, only_check_prim=True"],
    ),
    "op_test on the white list": op_test(
        "check_pir=False, check_prim_pir=False",
        ["check_prim=True", "check_pir=True"],
        "FLAGS_PIR_OPTEST_WHITE_LIST=True",
    ),
    "op_test launched in pt": op_test("check_pir=False", [], "FLAGS_enable_pir_in_executor=1"),
    "Paddle's wrappers": plain(
        entries(""),
        "from paddle.pir_utils import *\n"
        "from paddle.pir_utils import test_with_pir_api, test_with_old_ir_only\n"
        "from paddle.pir_utils import test_with_dygraph_pir\n"
        "@test_with_pir_api\ndef helper(): pass",
        both=("@test_with_pir_api", "pass"),
        old=("@test_with_old_ir_only", "pass"),
        dygraph=("@test_with_dygraph_pir", "pass"),
        helped=("", "helper()"),
    ),
    "the tests' own wrappers": {"test/unit/wrappers.py": IN_TREE}
    | plain(
        entries(""),
        "import wrappers",
        new_ir=("@wrappers.test_with_new_ir", "pass"),
        compared=("@wrappers.test_and_compare_with_new_ir(False)", "pass"),
        with_pir=("@wrappers.compare_legacy_with_pir", "pass"),
        with_pt=("@wrappers.compare_legacy_with_pt", "pass"),
    ),
    "translator": plain(entries(""), x=("", "paddle.pir.translate_to_pir")),
    "plain, in the default IR": plain(entries("")),
    "plain, with a guard": plain(
        entries("FLAGS_enable_pir_api=0"), x=("", "with paddle.pir_utils.IrGuard(): pass")
    ),
    "plain, launched in several modes": plain(
        entries(
            "FLAGS_enable_pir_api=0",
            "FLAGS_enable_pir_api=0 FLAGS_enable_pir_in_executor=1",
            "FLAGS_enable_pir_api=1 FLAGS_prim_all=1",
        )
    ),
    "turned off": plain(""),
    "for another build": plain(f"if(WITH_XPU)\n{entries('')}endif()"),
}

from dashboard import example
from tests.support.story import BASICS, FILE, FLAGS, OP_TEST, method, source

HARNESS = "test/legacy_test/op_test.py"
CMAKE = "test/unit/CMakeLists.txt"
LIST = "test/white_list/pir_op_test_white_list"
EACH_FILE = """
file(GLOB FILES RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "test_*.py")
foreach(NAME ${FILES})
  string(REGEX REPLACE ".py" "" NAME ${NAME})
  py_test_modules(${NAME} MODULES ${NAME} ENVS A=1)
endforeach()
"""
LISTING = f"""{EACH_FILE}
file(STRINGS "${{CMAKE_SOURCE_DIR}}/{LIST}" LISTED)
set_property(TEST ${{LISTED}} APPEND PROPERTY ENVIRONMENT "FLAGS_NEW_IR_OPTEST_WHITE_LIST=True")
"""


def test_op_test_keywords(story):
    text = """
    class TestA(OpTest):
        def setUp(self):
            self.on, self.off = 1, 0
            self.use_mkldnn = False
        def is_dygraph(self): return not self.use_mkldnn
        def helper(self): self.check_grad([], "", check_pir=True)
        def test_none(self): self.check_output()
        def test_both(self): self.check_output(check_pir=True, check_prim_pir=True)
        def test_only(self): self.check_output(check_prim_pir=True, only_check_prim=True)
        def test_helper(self): self.helper()
        def test_positional(self): self.check_grad([], "", 0.1, True)
        def test_attribute(self): self.check_output(check_pir=self.is_dygraph())
        def test_computed(self): self.check_output(check_pir=has_gpu())
        def test_spread(self):
            kwargs = {"check_pir": True}
            self.check_output(**kwargs)
        def test_commented(self):
            # self.check_output(check_pir=True)
            self.check_output()

    class TestB(TestA):
        use_mkldnn = True
        test_none = None
    """
    story.commit({FILE: source(text)})
    found = story.modes()
    assert {name[11:]: modes for name, modes in found.items() if name.startswith("TestA")} == {
        **dict.fromkeys(["none", "commented"], "legacy"),
        **dict.fromkeys(["helper", "positional", "attribute", "spread"], "legacy pir"),
        "both": "legacy pir prim",
        "only": "prim",
        "computed": "legacy pir?",
    }
    assert found["TestB.test_attribute"] == "legacy"
    assert "TestB.test_none" not in found


def test_a_keywords_default_is_that_commits(story):
    story.commit({FILE: method("self.check_output()", "OpTest")})
    on = story.commit({HARNESS: OP_TEST.replace("check_pir=False", "check_new_ir=True")})
    off = story.commit({HARNESS: OP_TEST})
    assert story.switches(on) == {("test_x", "pir", True, "harness")}
    assert story.switches(off) == {("test_x", "pir", False, "harness")}


def test_a_default_that_a_list_of_operators_limits(story):
    gate = "new_ir_python_api_grad_white_list"
    harness = f"from white_list import {gate}\n" + OP_TEST.replace("pir=False", "pir=True", 1)
    text = method("self.check_output()", "OpTest", above="op_type = 'mean'")
    story.commit({HARNESS: harness, FILE: text, f"test/white_list/{gate}.py": f"{gate} = ['sum']"})
    assert story.modes() == {"TestA.test_x": "legacy"}
    story.commit({f"test/white_list/{gate}.py": f"{gate} = ['sum', 'mean']"})
    assert story.modes() == {"TestA.test_x": "legacy pir"}


def test_classes_that_a_function_makes(story):
    text = """
    class Base(OpTest): pass

    def make(parent, dtype, pir=False):
        class Made(parent):
            def test_x(self): self.check_output(check_pir=pir)
        name = "{}_{}".format(parent.__name__, dtype)
        globals()[name] = Made

    make(Base, "fp16", pir=True)
    for dtype in ["int8", "int16"]:
        make(Base, dtype)
    """
    story.commit({FILE: source(text)})
    assert story.modes() == {
        "Base_fp16.test_x": "legacy pir",
        "Base_int8.test_x": "legacy",
        "Base_int16.test_x": "legacy",
    }


def test_wrappers_guards_and_translators(story):
    text = """
    from helpers import run

    class TestA(unittest.TestCase):
        @test_with_pir_api
        def test_wrapped(self): ...
        def test_helper(self): run()
        @compare_legacy_with_pt
        def test_compared(self): ...
        def test_guarded(self):
            with paddle.pir_utils.IrGuard(): ...
        def test_translator(self): pir.translate_to_pir(desc)
    """
    story.commit({FILE: source(text), "test/helpers.py": "@test_with_pir_api\ndef run(): ..."})
    assert {name[11:]: modes for name, modes in story.modes().items()} == {
        **dict.fromkeys(["wrapped", "helper", "guarded"], "legacy pir"),
        "compared": "legacy pt",
        "translator": "pt",
    }
    plain = story.commit({"test/helpers.py": "def run(): ..."})
    assert story.switches(plain) == {("test_helper", "pir", False, "edit")}


def test_progress_does_not_collapse_when_pir_becomes_the_default(story):
    pinned = method("with OldIrGuard(): ...").replace("TestA", "TestOld")
    story.commit({FILE: method("pass", above="@test_with_pir_api"), "test/test_old.py": pinned})
    story.commit({"test/test_new.py": method("pass").replace("test_x", "test_y")})
    flip = story.commit({FLAGS: BASICS[FLAGS].replace("false", "true")})
    unmarked = story.commit({FILE: method("pass")})
    assert ("test_y", "pir", True, "default") in story.switches(flip)
    assert story.switches(unmarked) == {("test_x", "legacy", False, "edit")}
    expected = {"TestA.test_x": "pir", "TestA.test_y": "pir", "TestOld.test_x": "legacy pir?"}
    assert story.modes() == expected
    story.commit({FLAGS: "PHI_DEFINE_EXPORTED_bool(pir_apply_inplace_pass, true);"})
    assert story.modes() == expected


def test_unknown_without_the_default_or_the_base(story):
    orphan = method("pass", "Nowhere").replace("TestA", "TestB")
    story.commit({FLAGS: None, FILE: method("pass"), "test/test_b.py": orphan})
    assert story.modes() == {
        "TestA.test_x": "legacy? pir?",
        "TestB.test_x": "legacy? pt? pir? prim? cinn?",
    }


def test_the_white_list_means_pt(story):
    prim = "def test_y(self): self.check_output(check_prim=True)"
    story.commit({FILE: method("self.check_output()", "OpTest", prim), CMAKE: LISTING, LIST: ""})
    listed = story.commit({LIST: "test_a\n"})
    assert story.switches(listed) == {("test_x", "pt", True, "list")}
    relaxed = 'set_tests_properties(test_a PROPERTIES ENVIRONMENT "FLAGS_PIR_NO_CHECK=True")'
    overwritten = story.commit({CMAKE: LISTING + relaxed})
    assert story.switches(overwritten) == {("test_x", "pt", None, "list")}
    assert story.switches(story.commit({LIST: ""})) == {("test_x", "pt", False, "list")}


def test_cmake_flags(story):
    story.commit({FILE: method("pass"), CMAKE: EACH_FILE})
    flags = EACH_FILE.replace("A=1", "FLAGS_enable_pir_api=1 FLAGS_prim_all=True")
    assert story.switches(story.commit({CMAKE: flags})) == {
        ("test_x", "legacy", False, "cmake"),
        ("test_x", "prim", True, "cmake"),
    }
    story.commit({"test/unit/test_b.py": method("pass").replace("TestA", "TestB")})
    assert story.modes()["TestB.test_x"] == "prim"


def test_an_import_means_the_nearest_file(story):
    base = method("pass").replace("TestA", "Base")
    story.commit({FILE: "from base import Base\nclass TestA(Base): ...", "test/far/base.py": base})
    assert story.modes() == {"TestA.test_x": "legacy"}
    story.commit({"test/unit/base.py": base.replace("test_x", "test_y")})
    assert story.modes() == {"TestA.test_y": "legacy"}


def test_circles_end(story):
    one = "from test_b import B, C\nclass A(B):\n    def test_x(self): self.test_x(); C()"
    story.commit({FILE: one, "test/unit/test_b.py": "from test_a import A, C\nclass B(A): ..."})
    assert story.modes()["A.test_x"] == "legacy? pt? pir? prim? cinn?"


def test_nothing_is_executed(story, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\nX = 9 ** 9 ** 9 ** 9\n"
    story.commit({FILE: trap + method("self.check_output(check_pir=X)", "OpTest")})
    assert story.modes() == {"TestA.test_x": "legacy pir?"}
    assert not (tmp_path / "ran").exists()


def test_the_demo_has_a_history(story, tmp_path):
    example.build(tmp_path / "example")
    found = story.read("HEAD", repo=tmp_path / "example")
    assert not [test for test in found["tests"] if "legacy" in test["unknown"]]
    gains = {(row["pr"], row["mode"]) for row in found["mode_changes"] if row["cause"] == "edit"}
    assert gains >= {(102, "pir"), (103, "pir"), (103, "prim")}
    assert {row["direction"] for row in found["tolerance_changes"]} == {"loosened", "tightened"}
    assert [row["class"] for row in found["never_run"]] == ["TestBatchSampler"]

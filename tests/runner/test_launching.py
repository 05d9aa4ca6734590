"""A file is loaded as its ctest entries say."""

import pytest

from tests.support.measured import one_paddle
from tests.support.trees import run

pytestmark = one_paddle

FILE = "test/scripts/test_script.py"
LISTS = "test/scripts/CMakeLists.txt"
ENTRY = "add_test(NAME {} COMMAND ${{CMAKE_COMMAND}} -E env {} python test_script.py)\n"
SCRIPT = """
import os, sys, unittest
os.environ["FLAGS_check_nan_inf_level"] = os.environ.get("FLAGS_check_nan_inf_level", "") + "2"
import paddle
sys.path.append(os.path.join(os.path.dirname(__file__), "helpers"))
import utils
class Script(unittest.TestCase):
    def test_launch(self):
        (level,) = paddle.get_flags("FLAGS_check_nan_inf_level").values()
        variable = os.environ["FLAGS_check_nan_inf_level"]
        print(level, variable, utils.WHOSE, paddle.get_default_dtype())
        print(os.environ.get("ENTRY"))
if __name__ == "__main__":
    paddle.set_default_dtype("float64")
    unittest.main()
"""


def launched(tmp_path, paddle, lists, modes, source=SCRIPT, **options):
    others = {
        "test/CMakeLists.txt": "add_subdirectory(scripts)",
        LISTS: lists,
        "test/scripts/helpers/utils.py": "WHOSE = 'its own'",
        "test/legacy_test/utils.py": "WHOSE = 'legacy_test'",
    }
    return run(tmp_path, paddle, source, modes, FILE, others, **options)


@pytest.mark.parametrize("fork", [True, False])
def test_a_script_gets_its_path_its_early_flags_and_its_main_block(paddle, tmp_path, fork):
    lists = ENTRY.format("test_script", "ENTRY=main")
    (result,) = launched(tmp_path, paddle, lists, [paddle.default_mode], fork=fork).values()
    assert (result.log, result.enabled) == ("2 2 its own float64\nmain\n", True)


def test_each_entry_enables_its_mode_and_gives_it_its_variables(paddle, tmp_path):
    lists = ENTRY.format("test_script", "ENTRY=old FLAGS_enable_pir_api=0")
    lists += ENTRY.format("test_script_pir", "ENTRY=new FLAGS_enable_pir_api=1")
    results = launched(tmp_path, paddle, lists, ["legacy", "pt", "pir"])
    found = {r.mode: (r.enabled, r.log.split()[-1]) for r in results.values()}
    assert found == {"legacy": (True, "old"), "pt": (False, "old"), "pir": (True, "new")}


def test_a_script_that_never_starts_its_tests_enables_nothing(paddle, tmp_path):
    source = SCRIPT.replace("unittest.main()", "pass")
    lists = ENTRY.format("test_script", "A=1")
    results = launched(tmp_path, paddle, lists, [paddle.default_mode], source)
    assert [(r.outcome, r.enabled) for r in results.values()] == [("pass", False)]
    assert "never starts its tests" in results.collection.warnings[0]


def test_a_variable_that_keeps_paddle_from_starting_is_the_scripts_fault(paddle, tmp_path):
    both = "os.environ.update(NPY_ENABLE_CPU_FEATURES='a', NPY_DISABLE_CPU_FEATURES='a')"
    source = SCRIPT.replace("import paddle", f"{both}\nimport paddle")
    results = launched(tmp_path, paddle, ENTRY.format("test_script", "A=1"), ["pir"], source)
    assert results.collection.status == "import_error"


def test_a_file_that_is_turned_off_has_all_modes_forced(paddle, tmp_path):
    source = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass"
    results = launched(tmp_path, paddle, "", ["legacy", "pir"], source)
    assert [(r.outcome, r.enabled) for r in results.values()] == [("pass", False)] * 2
    assert results.collection.tests[0].enabled == []


def test_a_file_of_another_build_is_not_applicable_and_never_imported(paddle, tmp_path):
    lists = f"if(WITH_XPU)\n{ENTRY.format('test_script', 'A=1')}endif()"
    results = launched(tmp_path, paddle, lists, ["pir"], f"import xpu_only\n{SCRIPT}")
    assert results.collection.status == results["test_launch pir"].outcome == "not_applicable"

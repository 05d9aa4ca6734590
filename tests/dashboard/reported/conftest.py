"""Logs that real ctest and pytest write for a small tree."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.support.system import need

CMAKE_LIST = """
cmake_minimum_required(VERSION 3.10)
project(example NONE)
enable_testing()
foreach(name pass fail slow skip off crash retry first_only twin)
  add_test(NAME test_${name} COMMAND python ${CMAKE_CURRENT_SOURCE_DIR}/unit/test_${name}.py)
endforeach()
add_test(NAME test_pass_static_build COMMAND python ${CMAKE_CURRENT_SOURCE_DIR}/unit/test_pass.py)
add_test(NAME test_twin_other COMMAND python ${CMAKE_CURRENT_SOURCE_DIR}/other/test_twin.py)
add_test(NAME allocator_test COMMAND true)
set_tests_properties(test_slow PROPERTIES TIMEOUT 0.2)
set_tests_properties(test_skip PROPERTIES SKIP_RETURN_CODE 7)
set_tests_properties(test_off PROPERTIES DISABLED ON)
"""
WAS_RUN = "import os\nagain = os.path.exists(mark := __file__ + '.ran')\nopen(mark, 'w')\n"
TREE = {
    "test/CMakeLists.txt": CMAKE_LIST,
    "test/unit/test_pass.py": "",
    "test/unit/test_fail.py": "print('Test #1: test_fail ...   Passed'); assert 0",
    "test/unit/test_slow.py": "import time; time.sleep(60)",
    "test/unit/test_skip.py": "raise SystemExit(7)",
    "test/unit/test_off.py": "",
    "test/unit/test_crash.py": "import os; os.kill(os.getpid(), 9)",
    "test/unit/test_retry.py": WAS_RUN + "assert again",
    "test/unit/test_first_only.py": WAS_RUN + "assert not again",
    "test/unit/test_twin.py": "",
    "test/other/test_twin.py": "assert 0",
    "test/unit/test_a.py": """
import pytest

class TestA:
    def test_x(self): pass
    def test_y(self): assert 0
    def test_z__ast_pir(self): pytest.skip()

@pytest.mark.parametrize("n", [0, 1])
def test_plain(n): assert n
""",
}
ROUND = """\
=========================================
This is the {} time to re-run
=========================================
The following unittest will be re-run:
test_fail
"""
# It is wrong of test_fail, as the end of Paddle's CPU job can be.
ENDING = """\
There are failed tests, which have been successful after re-run:
The following tests have been re-ran:
\t  2 - test_fail (Failed)
The following tests FAILED:
\t  7 - test_retry (Failed)
"""


@pytest.fixture(scope="session")
def ci(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ci")
    for path, text in TREE.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    (folder / "bin").mkdir()
    (folder / "bin/python").symlink_to(sys.executable)
    variables = {"PATH": f"{folder}/bin:/usr/bin:/bin", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def run(*command):
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        return done.stdout

    def ctest(*options):
        return run(need("ctest"), "--test-dir", "build", "--output-on-failure", *options)

    run(need("cmake"), "-S", "test", "-B", "build", "-DCMAKE_MAKE_PROGRAM=true")
    new_tests = ctest("-R", "first_only", "--repeat-until-fail", "3")
    first = ctest("-j2", "-E", "first_only", "--output-junit", "ctest.xml")
    retries = ROUND.format("first") + ctest("-R", "^test_fail$|^test_retry$")
    retries += ROUND.format("second") + ctest("-R", "^test_fail$")
    modules = ["test/unit/test_a.py", "test/other/test_twin.py"]
    options = ["--junitxml=pytest.xml", "--continue-on-collection-errors", "--rootdir=."]
    run(sys.executable, "-m", "pytest", *options, *modules)
    return SimpleNamespace(
        tree=TREE,
        first_round=first,
        log=new_tests + first + retries + ENDING,
        ctest_xml=(folder / "build/ctest.xml").read_text(),
        pytest_xml=(folder / "pytest.xml").read_text(),
    )

import pytest

from runner.upstream import launch as upstream

ROOT = """
function(mark_listed FLAG)
  file(STRINGS "${CMAKE_SOURCE_DIR}/test/listed" LISTED)
  foreach(NAME IN LISTS LISTED)
    if(TEST ${NAME})
      set_property(TEST ${NAME} APPEND PROPERTY ENVIRONMENT "${FLAG}=True")
    endif()
  endforeach()
endfunction()
"""
FOLDER = """
file(GLOB ALL RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "test_*.py")
string(REPLACE ".py" "" ALL "${ALL}")
set(COMMON A=1 B=2)  # set(COMMON C=3)
list(REMOVE_ITEM ALL test_pir test_cinn)
if(WIN32 OR (APPLE AND NOT WITH_GPU))
  list(APPEND COMMON OS=other)
elseif(NOT WITH_GPU)
  list(APPEND COMMON OS=cpu)
else()
  list(APPEND COMMON OS=linux)
endif()
foreach(NAME ${ALL})
  py_test_modules(${NAME} MODULES ${NAME} ENVS ${COMMON})
endforeach()
py_test_modules(test_plain_again MODULES test_plain ENVS FLAGS_enable_pir_in_executor=true)
py_test_modules(test_pir MODULES test_pir ENVS FLAGS_enable_pir_api=true FLAGS_prim_all=1)
add_test(NAME test_cinn COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${X}:$ENV{PYTHONPATH}
  FLAGS_enable_pir_api=1 CUDA_VISIBLE_DEVICES=0,1 python ${CMAKE_CURRENT_SOURCE_DIR}/test_cinn.py)
set_tests_properties(test_cinn PROPERTIES LABELS "RUN_TYPE=CINN" TIMEOUT 900)
set_tests_properties(test_listed PROPERTIES ENVIRONMENT "LOST=1")
set_tests_properties(test_listed PROPERTIES ENVIRONMENT "C=3;D=4")
mark_listed(LISTED)
"""


def launch(tree, name, cmake=FOLDER):
    (tree / "test/ops").mkdir(parents=True)
    (tree / "test/CMakeLists.txt").write_text(ROOT)
    (tree / "test/listed").write_text("test_gone\ntest_listed\n")
    (tree / "test/ops/CMakeLists.txt").write_text(cmake)
    for stem in ("test_plain", "test_listed", "test_pir", "test_cinn"):
        (tree / f"test/ops/{stem}.py").touch()
    return upstream.launch(tree, f"test/ops/{name}.py")


@pytest.mark.parametrize(
    ("name", "modes", "variables"),
    [
        ("test_plain", [None, "pt"], "A=1 B=2 OS=linux"),
        ("test_listed", [None], "A=1 B=2 OS=linux C=3 D=4 LISTED=True"),
        ("test_pir", ["prim"], "FLAGS_enable_pir_api=true"),
        ("test_cinn", ["cinn"], "FLAGS_enable_pir_api=1"),
        ("test_unregistered", [None], ""),
    ],
)
def test_cmake_gives_the_modes_and_environment(tmp_path, name, modes, variables):
    found = launch(tmp_path, name)
    assert found.modes == modes
    assert found.variables == dict(word.split("=") for word in variables.split())


def test_cmake_gives_the_timeout(tmp_path):
    assert launch(tmp_path, "test_cinn").timeout == 900


@pytest.mark.parametrize(
    "cmake",
    ["endif())) ( foreach(", 'set_tests_properties(x)\nif(")', "file(GLOB A RELATIVE . /*)"],
)
def test_a_malformed_list_sets_nothing(tmp_path, cmake):
    assert launch(tmp_path, "test_plain", cmake) == upstream.Launch()


@pytest.mark.parametrize(
    "cmake", ["function(f)\nf()\nendfunction()\nf()", "set(A x)\n" + "set(A ${A}${A})\n" * 40]
)
def test_a_list_without_end_is_refused(tmp_path, cmake):
    assert "too complex" in launch(tmp_path, "test_plain", cmake).warnings[0]


def test_the_cinn_flag_is_kept_for_that_mode_alone(tmp_path):
    cmake = "py_test_modules(a MODULES test_cinn ENVS FLAGS_enable_pir_api=1 FLAGS_use_cinn=true)"
    found = launch(tmp_path, "test_cinn", cmake)
    assert (found.modes, found.variables) == (["cinn"], {"FLAGS_enable_pir_api": "1"})
    assert found.cinn_variables == {"FLAGS_use_cinn": "true"}


def test_a_test_that_is_only_big_needs_one_card(tmp_path):
    cmake = 'bash_test_modules(test_plain LABELS "RUN_TYPE=EXCLUSIVE")'
    assert launch(tmp_path, "test_plain", cmake).cards == "one"


def test_a_glob_does_not_leave_the_tree(tmp_path):
    cmake = (
        'file(GLOB N RELATIVE x "../../*")\npy_test_modules(a MODULES test_plain ENVS SEEN=${N})'
    )
    assert launch(tmp_path, "test_plain", cmake).variables == {"SEEN": ""}

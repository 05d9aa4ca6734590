import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.upstream.builds import BUILDS, CPU, GPU, BuildKind
from runner.upstream.registry import Registry

ROOT, LIST, A = "test/CMakeLists.txt", "test/ops/CMakeLists.txt", "test/ops/test_a.py"
GLOB = """
file(GLOB ALL RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "test_*.py")
string(REPLACE ".py" "" ALL "${ALL}")
"""
EACH = "foreach(T ${ALL})\n py_test_modules(${T} MODULES ${T} ENVS ${ENVS})\nendforeach()\n"
ADD_A = "py_test_modules(test_a MODULES test_a)\n"
ASK_HOST = "execute_process(COMMAND nvidia-smi OUTPUT_VARIABLE CARDS)\n"


def registry(text, others=None):
    files = {ROOT: "add_subdirectory(ops)", LIST: text, A: "", "test/ops/test_b.py": ""}
    files |= others or {}
    return Registry(files.get, files)


def statuses(text, file=A, others=None):
    found = registry(text, others)
    return " ".join(found.registration(file, build).status for build in (CPU, GPU))


def entry(text, others=None, file=A):
    (only,) = registry(text, others).registration(file, GPU).entries
    return only


def when(condition, body=ADD_A):
    return f"if({condition})\n{body}endif()\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GLOB + EACH, "registered registered"),
        (when("WITH_GPU"), "other_builds registered"),
        (when("NOT WITH_GPU"), "registered other_builds"),
        (when("WITH_XPU OR WITH_IPU"), "other_builds other_builds"),
        (when("WITH_GPU AND TENSORRT_FOUND"), "other_builds other_builds"),
        (when("(WITH_ROCM OR WITH_GPU) AND (LINUX)"), "other_builds registered"),
        (when("WITH_GPU AND CUDA_VERSION GREATER_EQUAL 11.6"), "other_builds registered"),
        (when("WITH_NCCL", when("${NCCL_VERSION} VERSION_LESS 2212")), "other_builds other_builds"),
        (when("WITH_ONEDNN AND WITH_GLOO"), "registered registered"),
        (when("LINUX OR WIN32 AND APPLE"), "other_builds other_builds"),  # from the left
        (when('"LINUX"'), "turned_off turned_off"),
        (when("FALSE"), "turned_off turned_off"),
        (when("EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/test_b.py"), "registered registered"),
        (when("EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/gone.py"), "turned_off turned_off"),
        (f"# {ADD_A}#[[\n{ADD_A}]]", "turned_off turned_off"),
        (GLOB + "list(REMOVE_ITEM ALL test_a)\n" + EACH, "turned_off turned_off"),
        (GLOB + 'list(FILTER ALL EXCLUDE REGEX "_a$")\n' + EACH, "turned_off turned_off"),
        (when("WITH_XPU", GLOB + "list(REMOVE_ITEM ALL test_a)\n" + EACH), "turned_off turned_off"),
        (
            GLOB + when("NOT WITH_CUTLASS", "list(REMOVE_ITEM ALL test_a)\n") + EACH,
            "other_builds other_builds",
        ),
        (when("NOT WITH_XPU", "return()\n") + ADD_A, "other_builds other_builds"),
        (ADD_A + "set_tests_properties(test_a PROPERTIES DISABLED ON)", "turned_off turned_off"),
        ("add_executable(x x.cc)\nunheard_of(x SRCS x.cc)\ncopy_dll(x)", "turned_off turned_off"),
    ],
)
def test_a_file_is_registered_for_each_kind_of_build(text, expected):
    assert statuses(text) == expected


def test_cinn_is_a_kind_of_gpu_build():
    plain = BuildKind(gpu=True, cinn=False)
    assert registry(when("WITH_CINN")).registration(A, plain).status == "other_builds"


def test_a_folder_counts_only_if_the_lists_lead_to_it():
    assert statuses(ADD_A, others={ROOT: ""}) == "turned_off turned_off"
    only_xpu = {ROOT: when("WITH_XPU", "add_subdirectory(ops)\n")}
    assert statuses(GLOB + EACH, others=only_xpu) == "other_builds other_builds"


def test_a_tree_with_no_lists_registers_everything():
    found = Registry({}.get, [A]).registration(A, CPU)
    assert (found.status, found.entries[0].kind) == ("registered", "module")


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (ASK_HOST + when("CARDS GREATER 1"), "if(CARDS GREATER 1)"),
        (ASK_HOST + when("NOT CARDS", "return()\n") + ADD_A, "if(NOT CARDS)"),
        (ASK_HOST + GLOB + when("CARDS", "list(REMOVE_ITEM ALL test_a)\n") + EACH, "if(CARDS)"),
        (ASK_HOST + when("CARDS", "set(ENVS X=1)\n") + GLOB + EACH, "if(CARDS)"),
        (ASK_HOST + GLOB + "list(REMOVE_ITEM ALL ${CARDS})\n" + EACH, "foreach(T ${ALL})"),
        (ASK_HOST + "set(ALL ${CARDS})\n" + EACH, "foreach(T ${ALL})"),
        (when("EXISTS /opt/model"), "if(EXISTS /opt/model)"),
        ("register_all_tests()", "register_all_tests()"),
        ("include(gone.cmake)", "include(gone.cmake)"),
        (ADD_A + "endif()", "endif()"),
        ("if(WITH_GPU)\n" + ADD_A, "if(WITH_GPU)"),
        ('set(A "x)', 'set "'),
        ("function(f)\nf()\nendfunction()\nf()", ""),
        ("set(A x)\n" + "set(A ${A}${A})\n" * 40, ""),
        (
            "set(A x)\n"
            + "set(A ${A} ${A})\n" * 16
            + "while(ON)\nlist(REMOVE_ITEM A y)\nendwhile()",
            "",
        ),
        ("while(ON)\nendwhile()", ""),
        (f"set(X {'a' * 60}b)\n" + when('X MATCHES "(a+)+$"'), 'if(X MATCHES "(a+)+$")'),
    ],
)
def test_what_cannot_be_followed_is_named_and_never_taken_for_false(text, command):
    found = registry(text).registration(A, GPU)
    assert (found.status, found.doubts[0]) == ("unknown", (LIST, command))


def test_a_doubt_reaches_only_the_files_that_it_may_concern():
    text = ASK_HOST + GLOB + when("CARDS", "list(REMOVE_ITEM ALL test_b)\n") + EACH
    assert registry(text + "tune(test_b)").registration(A, GPU).doubts == ()
    assert registry(text + "tune(test_a)").registration(A, GPU).doubts == ((LIST, "tune(test_a)"),)
    assert statuses(ASK_HOST + when("CARDS OR LINUX")) == "registered registered"


def test_the_commits_own_launchers_are_followed():
    generic = """
    function(py_test NAME)
      cmake_parse_arguments(a "" "" "SRCS;ARGS;ENVS" ${ARGN})
      string(REGEX MATCH "_a\\\\.py$" IS_OLD "${a_SRCS}")
      if(NOT "${IS_OLD}" STREQUAL "")
        list(APPEND a_ENVS FLAGS_enable_pir_api=0)
      endif()
      add_test(NAME ${NAME} COMMAND ${CMAKE_COMMAND} -E env ${a_ENVS} ${PYTHON_EXECUTABLE} -u
               ${a_SRCS} ${a_ARGS} WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    endfunction()
    """
    found = entry("py_test(a SRCS test_a.py ARGS --fast)", {"cmake/generic.cmake": generic})
    assert (found.kind, found.folder, found.arguments) == ("script", "test/ops", ("--fast",))
    assert (found.variables, found.mode(pir_by_default=True)) == (
        {"FLAGS_enable_pir_api": "0"},
        "legacy",
    )


def test_a_script_has_its_folder_its_path_and_its_properties():
    found = entry("""
    file(GLOB ALL RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "*_a.py")
    foreach(T IN LISTS ALL)
      string(REGEX REPLACE ".py" "" T ${T})
      add_test(NAME ${T} COMMAND ${CMAKE_COMMAND} -E env A=1
        PYTHONPATH=${CMAKE_BINARY_DIR}:${CMAKE_BINARY_DIR}/python/:test:$ENV{PYTHONPATH}
        python3 ${CMAKE_CURRENT_SOURCE_DIR}/${T}.py WORKING_DIRECTORY ${CMAKE_BINARY_DIR})
      set_tests_properties(${T} PROPERTIES ENVIRONMENT LOST=1 LABELS "X;Y" TIMEOUT 600)
      set_tests_properties(${T} PROPERTIES ENVIRONMENT "A=2;B=2")
      set_property(TEST ${T} APPEND PROPERTY ENVIRONMENT C=3)
    endforeach()
    """)
    assert (found.kind, found.folder, found.python_path) == ("script", "", ("", "test"))
    assert (found.timeout, found.labels) == (600, ("X", "Y"))
    assert {k: v for k, v in found.variables.items() if k != "PYTHONPATH"} == {
        "A": "1",
        "B": "2",
        "C": "3",
    }


@pytest.mark.parametrize(
    "text",
    [
        "bash_test_modules(test_a START_BASH dist_test.sh)",
        "add_test(NAME x COMMAND python -m paddle.distributed.launch test_a.py)",
    ],
)
def test_a_shell_or_another_launcher_is_other(text):
    assert entry(text).kind == "other"


def test_macros_includes_and_scopes():
    helpers = """
    macro(add_flag FLAG)
      list(APPEND ENVS ${FLAG})
    endmacro()
    function(choose OUT)
      set(ENVS LOCAL=1)
      math(EXPR PORT "20 + 2 * 5")
      set(${OUT} PORT=${PORT} PARENT_SCOPE)
    endfunction()
    """
    others = {
        ROOT: "add_subdirectory(first)\nadd_subdirectory(ops)",
        "test/first/CMakeLists.txt": 'set(ENVS OWN=1)\nset(SHARED S=1 CACHE INTERNAL "")',
        "cmake/helpers.cmake": helpers,
    }
    text = "include(helpers)\nchoose(CHOSEN)\nadd_flag(${CHOSEN})\nadd_flag(${SHARED})\n"
    assert entry(text + GLOB + EACH, others).variables == {"PORT": "30", "S": "1"}


@pytest.mark.parametrize(
    ("flags", "under_old_ir", "under_pir"),
    [
        ("", None, None),
        ("FLAGS_enable_pir_api=True", "pir", "pir"),
        ("FLAGS_enable_pir_api=False", "legacy", "legacy"),
        ("FLAGS_enable_new_ir_in_executor=1", "pt", None),
        ("FLAGS_enable_pir_api=0 FLAGS_enable_pir_in_executor=1", "pt", "pt"),
        ("FLAGS_prim_all=true", None, "prim"),
        ("FLAGS_enable_pir_api=1 FLAGS_prim_all=1 FLAGS_use_cinn=1", "cinn", "cinn"),
    ],
)
def test_flags_choose_the_mode(flags, under_old_ir, under_pir):
    found = entry(f"py_test_modules(a MODULES test_a ENVS {flags})")
    assert (found.mode(), found.mode(pir_by_default=True)) == (under_old_ir, under_pir)


BUMP = "function(py_test_modules)\nset(ENVS ${ENVS} Y=1 PARENT_SCOPE)\nendfunction()\n"
PIECES = [
    *(BUMP, GLOB + EACH, "set(ENVS X=2)\n" + GLOB + EACH),
    *(GLOB, EACH, ADD_A, ASK_HOST, when("WITH_XPU", EACH), when("CARDS"), "tune(test_b)\n"),
    *("add_subdirectory(ops)\n", when("WITH_GPU", "add_subdirectory(ops)\n"), "set(ENVS X=1)\n"),
    *("list(REMOVE_ITEM ALL test_a)\n", "file(STRINGS ${CMAKE_SOURCE_DIR}/test/names ALL)\n"),
    "function(py_test_modules N)\nadd_test(NAME ${N} COMMAND python ${N}.py)\nendfunction()\n",
]
LISTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
EDITS = st.one_of(
    st.tuples(st.sampled_from([ROOT, LIST, "cmake/generic.cmake"]), st.none() | LISTS),
    st.tuples(
        st.sampled_from([A, "test/ops/test_b.py", "test/test_c.py"]), st.none() | st.just("")
    ),
    st.tuples(st.just("test/names"), st.sampled_from([None, "test_a", "test_b\ntest_c"])),
)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(EDITS, max_size=12))
def test_following_edits_gives_what_reading_afresh_gives(edits):
    def answers(found):
        files = found.test_files
        return {file: [found.registration(file, b) for b in BUILDS.values()] for file in files}

    files = {ROOT: "add_subdirectory(ops)", LIST: GLOB + EACH, A: ""}
    followed, before = Registry(files.get, files), {}
    for path, text in [(A, ""), *edits]:
        files.pop(path, None) if text is None else files.update({path: text})
        followed.update({path: text is not None})
        changed, after = followed.take_changed(), answers(Registry(files.get, files))
        assert answers(followed) == after
        assert changed >= {file for file in after if after[file] != before.get(file)}
        before = after


COMMANDS = """if elseif else endif foreach endforeach function endfunction macro endmacro return
break continue set unset list string math file include add_subdirectory add_test set_property
set_tests_properties get_test_property cmake_parse_arguments execute_process py_test f""".split()  # noqa: SIM905
WORDS = """
A f ${A} ${ARGN} ${${A}} "${A}" "" ( ) NOT AND MATCHES VERSION_LESS IN_LIST TEST EXISTS IN LISTS
RANGE 0 -1 APPEND GET REMOVE_ITEM FILTER EXCLUDE REGEX REPLACE MATCH "[" "\\\\9" EXPR 1/0 GLOB
STRINGS RELATIVE * .. . NAME COMMAND python test_a.py test_a PROPERTIES PROPERTY ENVIRONMENT
CACHE PARENT_SCOPE PARSE_ARGV OUTPUT_VARIABLE WITH_XPU SRCS
""".split()  # noqa: SIM905
LINES = st.builds(
    lambda name, words: f"{name}({' '.join(words)})\n",
    st.sampled_from(COMMANDS),
    st.lists(st.sampled_from(WORDS), max_size=6),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(LINES, max_size=3).map("".join) | st.text('if()"${}\\#[=];a \n', max_size=20))
def test_any_text_gives_a_status(text):
    expected = {"registered", "other_builds", "turned_off", "unknown"}
    assert set(statuses(text).split()) <= expected

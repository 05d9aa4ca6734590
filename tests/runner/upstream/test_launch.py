import pytest

from runner.upstream.builds import CPU, GPU
from runner.upstream.launch import launch

A = "test/ops/test_a.py"


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "test/ops").mkdir(parents=True)
    (tmp_path / "test/CMakeLists.txt").write_text("add_subdirectory(ops)")
    (tmp_path / A).touch()
    return tmp_path


def launched(tree, cmake, build=GPU):
    (tree / "test/ops/CMakeLists.txt").write_text(cmake)
    return launch(tree, A, build)


def test_each_entry_has_its_own_variables_and_the_main_one_comes_first(tree):
    found = launched(
        tree,
        """
        py_test_modules(again MODULES test_a ENVS FLAGS_enable_pir_in_executor=true)
        py_test_modules(test_a MODULES test_a ENVS DATA=${CMAKE_CURRENT_SOURCE_DIR}/data
                        PYTHONPATH=.. GLOG_v=1 CUDA_VISIBLE_DEVICES=3 FLAGS_prim_all=1)
        """,
    )
    assert [entry.mode() for entry in found.entries] == [None, "pt"]
    assert [found.variables_of(entry) for entry in found.entries] == [
        {"DATA": f"{tree}/test/ops/data"},
        {"FLAGS_enable_pir_in_executor": "true"},
    ]


def test_a_file_that_is_not_registered_can_still_be_launched(tree):
    found = launched(tree, "if(WITH_GPU)\npy_test(a SRCS test_a.py)\nendif()", CPU)
    assert (found.status, found.entries[0].kind, found.warnings) == ("other_builds", "module", [])


def test_a_warning_names_what_was_not_followed(tree):
    (warning,) = launched(tree, "register_all()").warnings
    assert "register_all() in test/ops/CMakeLists.txt" in warning


def test_edits_to_the_tree_are_seen(tree):
    each = "file(GLOB ALL test_*.py)\nforeach(T ${ALL})\npy_test(${T} SRCS ${T})\nendforeach()"
    assert launched(tree, "").status == "turned_off"
    assert launched(tree, each).status == "registered"
    (tree / "test/ops/test_b.py").touch()
    assert launch(tree, "test/ops/test_b.py", GPU).status == "registered"


@pytest.mark.parametrize(
    ("label", "source", "cards"),
    [("EXCLUSIVE", "", "one"), ("EXCLUSIVE", "import fleet", "all"), ("DIST", "", "several")],
)
def test_labels_say_how_many_cards(tree, label, source, cards):
    (tree / A).write_text(source)
    assert launched(tree, f'bash_test_modules(test_a LABELS "RUN_TYPE={label}")').cards == cards


def test_a_list_reads_nothing_outside_the_tree(tree, tmp_path_factory):
    secret = tmp_path_factory.mktemp("outside") / "secret"
    secret.write_text("hidden")
    (tree / "test/ops/link").symlink_to(secret)
    cmake = f"""
    file(GLOB FOUND "{secret.parent}/*" "../../../*")
    file(STRINGS {secret} DIRECT)
    file(STRINGS link LINKED)
    py_test_modules(a MODULES test_a ENVS A=${{FOUND}} B=${{DIRECT}} C=${{LINKED}})
    """
    found = launched(tree, cmake)
    assert found.variables_of(found.entries[0]) == {"A": ""}

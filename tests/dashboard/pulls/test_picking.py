import pytest

from dashboard.pulls import checks
from runner import MODES
from tests.support.checks import branch

OPS = "- op : mean\n  args : (Tensor x)\n\n- op : relu\n  args : (Tensor x)\n"
TREE = {
    "test/ops/op_test.py": "from white_list import (\n    accuracy_white_list,\n)\n"
    "import numbers_helper\n",
    "test/ops/numbers_helper.py": "",
    "test/ops/test_mean_op.py": "from op_test import OpTest\nop_type = 'mean'\n",
    "test/ops/test_activation_op.py": 'from op_test import OpTest\nop_type = "relu"\n',
    "test/ops/test_derived.py": "def test():\n    from test_mean_op import X\n",
    "test/ops/test_alone.py": "# numbers_helper is only mentioned\nopen('weights.bin')\n",
    "test/ops/weights.bin": "1",
    "test/ops/CMakeLists.txt": "",
    "test/other/numbers_helper.py": "",
    "test/other/test_other.py": "import numbers_helper\n",
    "test/xpu/test_mean_op_xpu.py": "from op_test import OpTest\nop_type = 'mean'\n",
    "test/white_list/pir_op_test_white_list": "test_mean_op\n",
    "test/white_list/accuracy_white_list.py": "LIST = [\n    'mean',\n]\n",
    "paddle/phi/api/yaml/ops.yaml": OPS,
    "python/paddle/tensor/stat.py": "def mean(x):\n    return x\n\n\ndef relu(x):\n    return x\n",
}
EVERY_OP = {"test_mean_op", "test_activation_op", "test_derived"}


@pytest.fixture
def plan(world):
    world.advance(TREE)

    def plan(files, more=()):
        branch(world, files)
        return checks.plan(world.repository, "main", "work", list(MODES.values()), list(more))

    return plan


@pytest.mark.parametrize(
    "files, stems, reason",
    [
        ({"test/ops/test_alone.py": "1"}, {"test_alone"}, "edited"),
        ({"test/ops/test_alone.py": None}, {"test_alone"}, "deleted"),
        ({"test/ops/test_new -x.py": ""}, {"test_new -x"}, "added"),
        (
            {"test/ops/test_mean_op.py": "1"},
            {"test_mean_op", "test_derived"},
            "imports test/ops/test_mean_op.py",
        ),
        (
            {"test/ops/numbers_helper.py": "1"},
            EVERY_OP,
            "imports test/ops/numbers_helper.py, through op_test",
        ),
        (
            {"test/other/numbers_helper.py": None},
            {"test_other"},
            "imports test/other/numbers_helper.py",
        ),
        (
            {"test/white_list/pir_op_test_white_list": "test_alone\ntest_mean_op\n"},
            {"test_alone"},
            "its entry in",
        ),
        (
            {"test/white_list/accuracy_white_list.py": "LIST = [\n    'mean',\n'relu', # new\n]\n"},
            {"test_activation_op"},
            "an operator whose entry",
        ),
        (
            {"test/white_list/accuracy_white_list.py": "LIST = list()\n"},
            EVERY_OP,
            "through op_test",
        ),
        (
            {"test/ops/CMakeLists.txt": "list(REMOVE_ITEM TEST_OPS test_alone)"},
            {"test_alone"},
            "a changed line",
        ),
        ({"test/ops/weights.bin": "2"}, {"test_alone"}, "names test/ops/weights.bin"),
        (
            {"paddle/phi/kernels/gpu/mean_grad_kernel.cu": ""},
            {"test_mean_op"},
            "tests mean, whose source",
        ),
        (
            {"paddle/phi/api/yaml/ops.yaml": OPS + "  inplace : (x -> out)\n"},
            {"test_activation_op"},
            "tests relu",
        ),
        (
            {
                "python/paddle/tensor/stat.py": TREE["python/paddle/tensor/stat.py"].replace(
                    "x\n", "1\n", 1
                )
            },
            {"test_mean_op"},
            "tests mean",
        ),
    ],
)
def test_what_is_picked_and_why(plan, files, stems, reason):
    _, picks = plan(files)
    assert {pick.path.rpartition("/")[2].removesuffix(".py") for pick in picks} == stems
    assert any(reason in each for pick in picks for each in pick.reasons)


def test_a_moved_file_is_set_against_its_old_path(plan):
    _, (pick,) = plan(
        {"test/ops/test_alone.py": None, "test/new/test_alone.py": TREE["test/ops/test_alone.py"]}
    )
    assert (pick.path, pick.base_path) == ("test/new/test_alone.py", "test/ops/test_alone.py")


def test_only_what_a_build_is_made_of_counts_as_source(plan):
    files = [
        "README.md",
        "tools/lint.sh",
        ".github/workflows/ci.yml",
        "cmake/flags.cmake",
        "paddle/a.cc",
    ]
    check, picks = plan(dict.fromkeys(files, ""), more=["test/other"])
    assert check.reading["source"] == files[-2:]
    assert [(pick.path, pick.reasons) for pick in picks] == [
        ("test/other/test_other.py", ["asked for"])
    ]

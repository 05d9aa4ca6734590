"""A list of tests, as engineers paste or save one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.campaigns.lists import MAX_NAMES, read_list
from runner import SetupError

MEAN, DICT = "test/legacy_test/test_mean_op.py", "test/dygraph_to_static/test_dict.py"
TWINS = ["test/dygraph_to_static/test_slice.py", "test/legacy_test/test_slice.py"]
PATHS = {MEAN, DICT, *TWINS, "test/legacy_test/op_test.py"}


def names(text):
    reading = read_list(text, PATHS)
    assert not reading.is_doubtful
    return sorted(map(str, reading.names))


@pytest.mark.parametrize(
    "text",
    [
        "test_mean_op\ntest_dict",
        "test_mean_op.py, test_dict.py",
        "legacy_test/test_mean_op.py\r\n\r\ndygraph_to_static/test_dict\r\n",
        f"./{MEAN};{DICT}",
        f"/home/me/Paddle/{MEAN}\nD:\\Paddle\\test\\dygraph_to_static\\test_dict.py",
        "TEST_MEAN_OP、Test_Dict.PY",
        "1. mean_op\n2. test_dict",
        "- [x] `test_mean_op`\n- [ ] **test_dict** waits for test_slice",
        'PIR 单测\n\n序号,Test name,备注\n1,"test_mean_op",\n,,\n2,test_dict,"slow, ask me"',
        "Test\tOwner\ntest_mean_op\tme\ntest_dict\tyou",
        "| No. | 单测 | PR |\n|---|---|---|\n| 1 | test\\_mean\\_op | #1 |\n| ✅2 | test_dict | |",
        f"[mean](https://github.com/PaddlePaddle/Paddle/blob/develop/{MEAN}#L3)\ntest_dict",
    ],
)
def test_each_way_to_write_it_gives_the_same_files(text):
    assert names(text) == [DICT, MEAN]


def test_directories_globs_classes_and_methods():
    assert names("dygraph_to_static") == ["test/dygraph_to_static"]
    assert names("test_*_op.py") == ["test/**/test_*_op.py"]
    assert names("test_mean_op::TestA\ntest_dict.TestB.test_c") == [
        f"{DICT}::TestB::test_c",
        f"{MEAN}::TestA",
    ]


def test_a_column_of_directories_settles_a_twin_and_adds_no_directory():
    assert names("legacy_test,test_slice") == [TWINS[1]]


def test_nothing_is_dropped_in_silence():
    reading = read_list("Our tasks\ntest_slice\ntest_nope\ntest_dict", PATHS)
    assert reading.ambiguous == {"test_slice": TWINS}
    assert (reading.unmatched, reading.passed_over) == (["test_nope"], ["Our tasks"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("test_dict".encode("utf-16").decode(errors="replace"), "not UTF-8"),
        ("a\n" * (MAX_NAMES + 1), "at most 20,000 lines"),
    ],
    ids=["utf-16", "long"],
)
def test_a_refusal_names_its_cause(text, words):
    with pytest.raises(SetupError, match=words):
        read_list(text, PATHS)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("test_dic/.*[]()|,:\\ py\n`#{}!"))
def test_any_text_names_only_what_is_there(text):
    for name in read_list(text, PATHS).names:
        assert "*" in name.path or any(f"{path}/".startswith(f"{name.path}/") for path in PATHS)

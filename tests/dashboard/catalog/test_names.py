import pytest

from dashboard.catalog import names
from runner import SetupError

PATHS = ["test/a/test_x.py", "test/a/utils.py", "test/a/b/test_y_op.py", "test/ab/test_[1].py"]


def files(typed):
    return names.TestName.parse(typed).files(PATHS)


@pytest.mark.parametrize("typed", ["test/a", "./test/a", "test/a/", "test\\a\\", " test//a "])
def test_a_directory_however_it_is_typed(typed):
    assert files(typed) == ["test/a/b/test_y_op.py", "test/a/test_x.py"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("test/a/*.py", ["test/a/test_x.py"]),
        ("**/test_*_op.py", ["test/a/b/test_y_op.py"]),
        ("test/*/b", ["test/a/b/test_y_op.py"]),
        ("test/a/utils.py", ["test/a/utils.py"]),
        ("test/ab/test_[1].py", ["test/ab/test_[1].py"]),
        (".", ["test/a/b/test_y_op.py", "test/a/test_x.py", "test/ab/test_[1].py"]),
    ],
)
def test_globs_and_files(typed, found):
    assert files(typed) == found


def test_a_class_name_is_taken_as_it_is():
    selector = names.TestName.parse("./test/a/test_x.py::Case [2, 3] a\\b::test_it").selector
    assert (selector.class_name, selector.case) == ("Case [2, 3] a\\b", "test_it")


@pytest.mark.parametrize(
    "typed",
    ["", "..", "../test", "/test/a", "test/c", "test/a::Class", "x.py::A::b::c", "a\0", "a" * 3000],
)
def test_it_refuses(typed):
    with pytest.raises(SetupError):
        files(typed)


def test_it_suggests_the_full_path():
    with pytest.raises(SetupError, match=r"Did you mean test/a/test_x\.py\?"):
        files("test_x")

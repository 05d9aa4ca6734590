"""A list of tests, as engineers paste or save one."""

import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font

from dashboard.campaigns.lists.layout import MAX_LINES
from dashboard.campaigns.lists.reading import Decisions, read_list
from dashboard.campaigns.lists.uploads import text_of
from runner import SetupError

MEAN, DICT = "test/legacy_test/test_mean_op.py", "test/dygraph_to_static/test_dict.py"
TWINS = ["test/dygraph_to_static/test_slice.py", "test/legacy_test/test_slice.py"]
PATHS = {MEAN, DICT, *TWINS, "test/legacy_test/op_test.py"}


def names(text):
    reading = read_list(text, PATHS)
    assert not reading.doubts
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
        "### legacy_test\n- [ ] test_mean_op\n### dygraph_to_static\n- [ ] test_dict",
        "legacy_test:\ntest_mean_op\n\n**dygraph_to_static**\ntest_dict",
        "test/legacy_test\n  test_mean_op\ndygraph_to_static\n  dict",
        "test_mean_op (slow), and test_dict (see test_slice)",
        "test_mean_op和test_dict",
        "✅test_mean_op\n(2) TODO: test_dict：已完成",
        "1.test_mean_op\n2)*test_dict*",
        "\t 12 - test_mean_op (Failed)\n\t 13 - test_dict (Timeout)",
        "test,blocked by\ntest_mean_op,test_slice\ntest_dict,",
        "blocked_by;test\ntest_slice;test_mean_op\ntest_slice;test_dict",
        "test_mean_op,me\ntest_dict,test_slice",
        'test,note\ntest_mean_op,"two lines,\ntest_slice"\ntest_dict,',
        'test,note\ntest_mean_op,"a stray quote\ntest_dict,x',
        "dir,file\nlegacy_test,test_mean_op.py\ndygraph_to_static,test_dict.py",
        "```\ntest_mean_op\ntest_dict\n```\n# test_slice",
        "name\nmean_op\ndict",
        f"legacy_test\n  {MEAN}\nlegacy_test\n- test_dict",
        "dygraph_to_static\n-----\ntest_mean_op\n\ntest/dygraph_to_static/test_dict.py",
        "单测，备注\ntest_mean_op，test_slice\ntest_dict，",
        "ours,blocked by\nmean_op,test_slice\ndict,test_slice",
        "Our tasks, week 1\ntest_mean_op, test_dict",
        "#,test,after\n#N/A,test_mean_op,test_slice\n2,test_dict,",
        "\x1b[32mtest_mean_op\x1b[0m\ntest_dict",
    ],
)
def test_each_way_to_write_it_gives_the_same_files(text):
    assert names(text) == [DICT, MEAN]


def test_directories_globs_classes_and_methods():
    assert names("dygraph_to_static") == ["test/dygraph_to_static"]
    assert names("test_*_op.py") == names("test_*_op") == ["test/**/test_*_op.py"]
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
        ("test_dict".encode("utf-16").decode(errors="replace"), "nor text in UTF-8"),
        ("a\n" * (MAX_LINES + 1), "at most 25,000 lines"),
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


def test_a_heading_settles_a_twin():
    assert names("## legacy_test\ntest_slice\n## dygraph_to_static\ntest_slice") == TWINS


def test_a_directory_beside_other_files_is_taken():
    assert names("dygraph_to_static\ntest_mean_op") == ["test/dygraph_to_static", MEAN]
    assert names(f"test/legacy_test\n{MEAN}") == ["test/legacy_test", MEAN]


def test_a_failure_from_pytest_names_its_method():
    assert names(f"FAILED {MEAN}::TestA::test_b - ValueError: test_dict") == [
        f"{MEAN}::TestA::test_b"
    ]


@pytest.mark.parametrize(
    "typo", ["mean_opp", "test_maen_op.py", "test/moved/test_mean_op.py", "paddle.mean"]
)
def test_a_wrong_name_gets_the_nearest(typo):
    for text in (f"test_dict\n{typo}", f"test_dict, {typo}", f"test,by\n{typo},me\ntest_dict,"):
        assert read_list(text, PATHS).suggestions == {typo: [MEAN]}
    assert not read_list(f"legacy_test\n{typo}", PATHS).names or "/" in typo
    assert read_list("test_zzzz", PATHS).suggestions == {}


def test_a_name_that_is_not_taken_is_shown_and_its_column_can_be_chosen():
    text = "test,blocked by\ntest_mean_op,test_dict"
    reading = read_list(text, PATHS)
    assert [line.not_taken for line in reading.lines] == [[], ["test_dict"]]
    other = read_list(text, PATHS, Decisions(columns={reading.tables[0].key: 1}))
    assert (list(map(str, other.names)), other.lines[1].not_taken) == ([DICT], ["test_mean_op"])


def test_an_operators_name_is_never_taken_for_its_test_or_dropped_unseen():
    assert read_list("test_dict\nmean", PATHS).suggestions == {"mean": [MEAN]}
    assert read_list("test_dict, mean", PATHS).lines[0].not_taken == ["mean"]


def test_an_empty_column_of_tests_gives_way_to_no_other():
    assert names("test,blocked by\n,test_dict\n,test_mean_op") == []


def test_numbers_as_a_spreadsheet_formats_them():
    rows = read_list('No.,test,PR\n12.0,test_dict,"59,001"\n１３,test_mean_op,7.0', PATHS).lines[1:]
    assert [(r.statement.number, r.statement.prs) for r in rows] == [("12", [59001]), ("13", [7])]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A9"].font = Font(strike=True)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "text", ["单测,备注\r\ntest_dict（待合入）,甲", "test_dict\n", "认领 test_dict"]
)
def test_an_upload_keeps_its_chinese(encoding, text):
    assert text_of(text.encode(encoding)) == text


def test_each_sheet_of_a_workbook_has_its_own_columns():
    first = [["清单"], [], ["序号", "单测"], [1, "test_mean_op"], *[[]] * 4, [2, "test_slice"]]
    text = text_of(workbook(ops=first, other=[["file", "after"], ["test_dict", "test_slice"]]))
    assert names(text) == [DICT, MEAN]
    assert "~~2~~\ttest_slice" in text


def test_a_file_that_is_no_list_is_refused():
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 2**25)
    for data, cause in (
        (bomb.getvalue(), "at most 30 MB"),
        (workbook(wide=[["x"] * 201]), "at most 200 columns"),
        (workbook(a=[["test_dict"]])[:-200], "neither an .xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "neither an .xlsx"),
    ):
        with pytest.raises(SetupError, match=cause):
            text_of(data)


PIECES = [
    "test_dict",
    "test_mean_op",
    "legacy_test",
    "note",
    "1",
    "序号",
    "~~",
    "✅",
    "---",
    "<!--",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *'\n\n\n,,|||\t"#():']), max_size=25))
def test_a_line_with_a_test_is_never_passed_over_without_a_word(pieces):
    for line in read_list(" ".join(pieces), PATHS).lines:
        told = [entry.typed for entry in line.entries] + line.not_taken
        assert {word for word in PIECES[:2] if word in line.line.text} <= set(told)

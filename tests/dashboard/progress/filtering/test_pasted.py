"""What people copy from tracebacks and logs finds the same tests in every box."""

import random

import pytest

from dashboard.history import reading
from dashboard.progress.filtering import query
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Platform
from runner import MODES, SetupError, causes
from tests.support.world import FILE, collection, result

KERNEL = (
    "ValueError: (InvalidArgument) Check data type error for op: sum, axis -1 must be below 3.\n"
    "  [Hint: Expected axis < rank, but received axis:7 >= rank:3.] (at /paddle/phi/unary.cc:70)"
)
RAISED = {
    "test_kernel": KERNEL,
    "test_address": "TypeError: cannot copy <VarDesc object at 0x7fa898ff7db0> to 'tmp_12'",
    "test_path": 'OSError: Cannot open "/tmp/job-5z/tmp_1c/model.json": no such file',
    "test_far": "AssertionError: \nNot equal to tolerance rtol=1e-05, atol=0\nMismatched: 3 / 3",
    "test_inner": "IndexError: In transformed code:\n  OutOfRangeError: Index 3 is past its end.",
    "test_long": "RuntimeError: " + "A sentence, which goes on. " * 12,
    "test_number": "KeyError: 12",
    "test_none": "KeyError: None",
    "test_chinese": "ValueError: 输入（x）的维度应为 2，而不是 3",
}
ABORT = "C++ Traceback (most recent call last):\n1   pir::Operation::Destroy()\n"
CRASHES = {"test_abort": ("SIGABRT", ABORT), "test_segv": ("SIGSEGV", "")}
CASES = [*RAISED, *CRASHES, "test_variant", "test_x", "test_x_fp16"]
PASTED = {
    **{text.replace("\n", " "): {case} for case, text in RAISED.items()},
    KERNEL.splitlines()[0].replace("3", "5"): {"test_kernel"},
    KERNEL.splitlines()[1]: {"test_kernel"},
    "Check data type error for op: sum, axis -2 must be below 4.": {"test_kernel"},
    "E       TypeError: cannot copy <VarDesc object at 0x55d0c0de> to 'tmp_7'": {"test_address"},
    "2025-06-01T02:03:04.12Z 81: KeyError: 7": {"test_number"},
    "OSError: Cannot open “/home/ann/model.json”: no such...": {"test_path"},
    "Not equal to tolerance rtol=1e-07, atol=0": {"test_far"},
    "OutOfRangeError: Index 9 is past its end.": {"test_inner"},
    f'Traceback (most recent call last):  File "{FILE}", line 3, in f KeyError: 5': {"test_number"},
    "FatalError: `Segmentation fault` is detected by the operating system.": {"test_segv"},
    "[SignalInfo: *** SIGABRT (@0x23c) received by PID 572 from PID 572 ***]": {"test_abort"},
    "7   pir::Operation::Destroy()": {"test_abort"},
    "SIGABRT pir:blocked": {"test_abort"},
    "SIGABRT pir:broken": set(),
    "pir:blocked KeyError: 3 -dir:xpu": {"test_number"},
    "KeyError: 3 pir:broken": set(),
    'error:"KeyError: 3"': {"test_number"},
    "KeyError: N (at test_mended.py:3)": set(),
    "NameError: only under sot": {"test_variant"},
    "NameError: nowhere": set(),
    "TestA.test_x": {"test_x"},
    "TestA.test_x_f": {"test_x_fp16"},
    "TestA.test_x__sot_mgs10_pir": {"test_x"},
    "test_x_fp16__ast_pt_phi": {"test_x_fp16"},
    "test_x_fp16 [pir]": {"test_x_fp16"},
    "test.unit.test_a.TestA.test_x[pir]": {"test_x"},
    "FAIL: test_x (__main__.TestA.test_x)": {"test_x"},
    "test_x__ast_pir (test_a.TestA) ... ERROR": {"test_x"},
    f"FAILED {FILE}::TestA::test_x - AssertionError: 3 != 4": {"test_x"},
    f"{FILE}::TestA::test_x PASSED [ 50%]": {"test_x"},
    "test_b.TestA.test_x": set(),
    **dict.fromkeys(
        [
            "test_a.py",
            "test_a.py:12",
            "test_a_pir",
            f"/paddle/build/{FILE}",
            f"https://github.com/PaddlePaddle/Paddle/blob/develop/{FILE}#L12",
            f'File "/paddle/{FILE}", line 12, in test_x',
            " 3/90 Test #45: test_a_static_build ......***Failed    1.00 sec",
            "45 - test_a_pir (Timeout)",
        ],
        set(CASES),
    ),
}


def failure(case, text, **fields):
    cause = causes.of_error(*text.split(": ", 1))
    return result(case, "error", cause=cause, traceback=text, enabled=False, **fields)


@pytest.fixture
def site(world, maintainer):
    methods = "".join(f"    def {case}(self): ...\n" for case in CASES)
    world.advance(
        {FILE: f"import unittest\nclass TestA(unittest.TestCase):\n{methods}"}, "Add (#1)"
    )
    listed = collection(*CASES)
    listed.tests[CASES.index("test_variant")].variants = ["ast", "sot"]
    crashes = (
        result(case, "crash", enabled=False, log=log, cause=causes.of_crash(signal, log, case))
        for case, (signal, log) in CRASHES.items()
    )
    world.run(
        listed,
        *(failure(case, text) for case, text in RAISED.items()),
        *crashes,
        failure("test_variant", "NameError: under ast", variant="ast"),
        failure("test_variant", "NameError: only under sot", variant="sot"),
        result("test_x"),
        result("test_x_fp16"),
    )
    reading.read(world.repository, "main")
    return maintainer


def cases(client, path, q):
    items = client.get(f"/api/v1/{path}", {"q": q}).json()["items"]
    return {item.get("test", item)["case"] for item in items}


@pytest.mark.parametrize("path", ["tests", "history/tests"])
def test_a_pasted_line_finds_its_tests(site, path):
    assert {q: cases(site, path, q) for q in PASTED} == PASTED


def test_every_box_takes_the_same_text(site):
    for q in ("SIGABRT pir:blocked", "TestA.test_abort__ast_pir", "7   pir::Operation::Destroy()"):
        for page in ("search", "matrix", "history/tests"):
            text = site.get(f"/{page}/", {"q": q}).text
            assert "test_abort" in text and "test_segv" not in text
        (blocker,) = site.get("/blockers/", {"q": q}).context["page"]
        assert blocker.cause == "SIGABRT in pir::Operation::Destroy"
        assert [step.pr for step in site.get("/history/prs/", {"q": q}).context["page"]] == [1]


def test_a_filters_cells_failures_and_tests_agree(site, world):
    failing = {*CASES} - {"test_x", "test_x_fp16"}
    expected = {
        "nowhere": set(),
        "-nowhere": set(CASES),
        "-nowhere -error:nowhere -is:behind": set(CASES),
        "KeyError -test_none": {"test_number"},
        "test_a.py sigabrt": {"test_abort"},
        "test_x": {"test_x", "test_x_fp16"},
        "triage:new": failing,
    }
    for q, wanted in expected.items():
        chosen = Filter(world.repository, Platform.objects.get(), q=q)
        assert {test.case for test in chosen.tests()} == wanted, q
        assert {cell.test.case for cell in chosen.cells()} == wanted, q
        assert {each.test.case for each in chosen.failures()} == wanted & failing, q


def test_an_error_finds_a_file_that_fails_to_import(world, maintainer):
    world.run(collection(status="import_error", cause="ImportError: libcuda.so.1: no such file"))
    for q in ("ImportError: libcuda.so.1: no such file", "test_a.py"):
        assert list(maintainer.get("/api/v1/search", {"q": q}).json()["import_errors"]) == [FILE]
    assert not maintainer.get("/search/?q=KeyError: 1").context["import_errors"]


@pytest.mark.parametrize("page", ["blockers", "ready", "flaky", "operators", "numerics"])
def test_an_empty_list_is_no_good_news_unless_it_is_about_tests_that_ran(world, maintainer, page):
    assert "None of these tests has been run" in maintainer.get(f"/{page}/").text
    world.run(result())
    for asked in ({"q": "nothing"}, {"path": "test_a.py"}, {"q": "pri:blocked"}):
        text = maintainer.get(f"/{page}/", asked).text
        assert "No test matches" in text and "No test here" not in text
    assert "No test matches" not in maintainer.get(f"/{page}/?q=test_x").text


def test_a_hidden_mode_stays_out_unless_it_is_asked_for(site):
    Platform.objects.update(hidden_modes=["pir"], target_mode="pt")
    assert not site.get("/blockers/").context["page"]
    assert all(
        site.get(f"/blockers/?{ask}").context["page"] for ask in ("mode=pir", "q=pir:blocked")
    )
    assert site.get("/ready/").context["filter"].mode == "pt"


def test_any_text_is_read_or_refused():
    chance = random.Random(0)
    pieces = [word for text in PASTED for word in text.split()] + list('"-:“ \n\\[(*')
    for _ in range(1000):
        text = chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randint(1, 6)))
        try:
            terms = query.parse(text, MODES)
        except SetupError:
            continue
        assert all(value.strip() for term in terms for value in term.values), text

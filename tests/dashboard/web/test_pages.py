import math
import shlex

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.runs.models import Result
from dashboard.web.reproduce import command_for
from dashboard.web.views.pages import PAGE_SIZE
from runner import Attempt, Comparison
from tests.support.world import FILE, collection, result

MARKUP = "<b id=x>'a, [b]\"</b>"


def all_pages(job):
    stored = job.results.first()
    fixed = ["/", "/matrix/", "/matrix/?q=test", f"/matrix/?path={FILE}", "/runs/", "/registered/"]
    rows = (job, job.run, stored)
    return [*fixed, f"/tests/{stored.test_id}/", *(row.get_absolute_url() for row in rows)]


def listed(response):
    return [row.test.case for row in response.context["rows"]]


def page_of_test(client):
    return client.get(f"/tests/{Result.objects.first().test_id}/").text


def test_empty_pages_say_what_to_do(maintainer, db):
    assert "pirboard up --repo" in maintainer.get("/").text


def test_nothing_measured_is_never_zero_percent(maintainer, world):
    assert "Nothing has been measured yet" in maintainer.get("/").text
    world.run(result(outcome="unavailable"))
    text = maintainer.get("/").text
    assert "not measured" in text
    assert "0%" not in text


def test_the_overview_names_the_files_that_it_misses(maintainer, world):
    world.advance({f"test/test_{name}.py": "" for name in "bcd"})
    world.run(result())
    world.run(collection(status="import_error", cause="No module named gym"), file="test/test_b.py")
    world.run(collection(status="no_cases"), file="test/test_c.py")
    world.advance({FILE: "# edited"})
    assert "never collected: 1" in maintainer.get("/").text
    response = maintainer.get("/registered/")
    assert [(file.path, file.trouble) for file in response.context["page"]] == [
        ("test/test_b.py", "fails to import"),
        ("test/test_c.py", "has no cases"),
        (FILE, "changed since it was collected"),
        ("test/test_d.py", "never collected"),
    ]
    assert "No module named gym" in response.text


def test_a_warning_shows_for_as_long_as_a_state_rests_on_it(maintainer, world):
    doubtful = collection("test_x", warnings=["The tree is too old."])
    job = world.run(doubtful, result(), paddle="3.0.0", network_off=False)
    world.upgrade()
    world.run(result(mode="pt"))
    for page in [
        "/",
        "/matrix/",
        job.run.get_absolute_url(),
        f"/tests/{job.results.get().test_id}/",
    ]:
        assert "The tree is too old." in maintainer.get(page).text
        assert "network on" in maintainer.get(page).text
    world.run(result())
    assert "The tree is too old." not in maintainer.get("/").text


@pytest.mark.parametrize(
    ("query", "cases"),
    [
        ("state=broken", ["test_y"]),
        ("state=Migrated&mode=PT", ["test_y"]),
        ("state=migrated&mode=cinn", []),
        ("q=testa::TEST_X", ["test_x"]),
        ("q=%25", []),
        ("q=test&path=TEST", []),
        ("q=test&path=test/uni", []),
        ("path=.\\test\\unit\\test_a.py", ["test_x", "test_y"]),
    ],
)
def test_the_matrix_filters(maintainer, world, query, cases):
    world.run(result(), result("test_y", "fail"), result("test_y", mode="pt"))
    assert listed(maintainer.get(f"/matrix/?{query}")) == cases


@pytest.mark.parametrize("query", ["state=green", "mode=x", "path=../x", "q=%00", "path=%00"])
def test_a_wrong_filter_is_explained(maintainer, world, query):
    assert "callout error" in maintainer.get(f"/matrix/?{query}").text


def test_directories_add_up_their_files(maintainer, world):
    world.advance({"test/unit/test_b.py": "", "test/test_top.py": ""})
    world.run(result())
    world.run(result(), result("test_y", "fail"), file="test/unit/test_b.py")
    unit, top = maintainer.get("/matrix/").context["entries"]
    assert (unit.path, unit.tallies["pir"].counts) == ("test/unit", {"migrated": 2, "broken": 1})
    assert (top.name, top.troubles) == ("test_top.py", [("never collected", 1)])


def test_the_matrix_is_paged(maintainer, world):
    world.run(*(result(f"test_{number:03}") for number in range(PAGE_SIZE + 1)))
    assert listed(maintainer.get("/matrix/?state=migrated&page=2")) == [f"test_{PAGE_SIZE:03}"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "pir was seen at work, and 1 assertion ran"),
        ({"proof": "unexercised", "observed": ["legacy"]}, "it ran legacy, not pir"),
        ({"proof": "unexercised", "observed": []}, "asked for a program and none ran"),
        ({"proof": "unchecked", "assertions": 0}, "nothing was asserted"),
        (
            {"outcome": "crash", "enabled": False, "signal": "SIGABRT"},
            "Crashes when forced: SIGABRT",
        ),
        ({"outcome": "skip", "note": "needs CUDA"}, "Skipped: needs CUDA"),
        ({"outcome": "fail", "max_abs_diff": math.nan}, "max abs NaN, max rel not measured"),
        ({"order_dependent": True}, "It fails when run alone"),
    ],
)
def test_the_test_page_gives_the_reason(maintainer, world, fields, words):
    world.run(result(**fields))
    assert words in page_of_test(maintainer)


def test_the_test_page_shows_every_attempt_and_comparison(maintainer, world):
    site = {
        "file": "a.py",
        "line": 7,
        "function": "f",
        "source": "not same(a, b)",
        "check": "equal",
    }
    figures = {
        "max_abs_diff": 3,
        "max_rel_diff": 1,
        "atol": 0,
        "rtol": 0,
        "tolerance_used": math.inf,
    }
    differed = Comparison(
        **site, **figures, dtype="int64", shapes=[[2], [2]], passed=False, count=1
    )
    alone = Attempt(outcome="fail", traceback="Traceback alone", log="Log alone")
    world.run(result(start="in_order", comparisons=[differed], other_attempts=[alone]))
    text = page_of_test(maintainer)
    for words in ["a.py:7", "Infinity", "differed, as expected", "Traceback alone", "Log alone"]:
        assert words in text


def test_a_flaky_test_shows_both_sides(maintainer, world):
    world.run(result(outcome="fail", cause="Off by one"))
    world.run(result())
    text = page_of_test(maintainer)
    assert ">fail</a>" in text
    assert ">proven pass</a>" in text


def test_what_users_wrote_stays_text(maintainer, world):
    world.advance({f"test/test_{MARKUP.replace('/', '')}.py": ""}, subject=MARKUP)
    texts = dict.fromkeys(["class", "cause", "note", "log", "traceback"], MARKUP)
    found = collection("test_x", class_name=MARKUP, warnings=[MARKUP], log=MARKUP)
    job = world.run(found, result(outcome="fail", **texts))
    for page in all_pages(job):
        text = maintainer.get(page).text
        assert "&lt;b id=x&gt;" in text
        assert "<b id=x>" not in text
    assert shlex.split(command_for(job.results.get()))[-1] == f"{FILE}::{MARKUP}::test_x"


def test_more_data_takes_no_more_queries(maintainer, world):
    def queries(job):
        counts = {}
        for number, page in enumerate([*all_pages(job), "/ready/?mode=pir", "/api/v1/ready"]):
            with CaptureQueriesContext(connection) as captured:
                assert maintainer.get(page).status_code == 200
            counts[number] = len(captured)
        return counts

    few = queries(world.run(result(), result(mode="pt"), result("test_ready", enabled=False)))
    world.advance({f"test/unit/test_{number}.py": "" for number in range(3)})
    many = [result(f"test_{case}", mode=mode) for case in "xyz" for mode in ("pir", "pt")]
    many.append(result("test_ready", enabled=False))
    for number in range(3):
        world.run(*many, file=f"test/unit/test_{number}.py")
    assert queries(world.run(*many)) == few


def test_an_open_page_is_sent_again_only_after_a_change(
    maintainer, world, django_capture_on_commit_callbacks
):
    def poll():
        stamp = maintainer.get("/").context["stamp"]
        return lambda: maintainer.get("/", headers={"Pirboard-Stamp": stamp}).status_code

    assert 204 in (poll()(), poll()())  # the minute may turn during one of them
    again = poll()
    with django_capture_on_commit_callbacks(execute=True):
        world.run(result())
    assert again() == 200


def test_kernels_and_sots_counts_show_only_where_they_were_measured(maintainer, world):
    world.run(result(kernels=0, graph_breaks=3, fallbacks=1), result("test_y"))
    counted, plain = (maintainer.get(each.get_absolute_url()).text for each in Result.objects.all())
    for label, count in {"Kernels compiled": 0, "Graph breaks": 3, "Fallbacks to eager": 1}.items():
        assert f"<dt>{label}</dt><dd>{count}</dd>" in counted
        assert label not in plain

"""Whether passes check values, from the store to the pages and back to the next job."""

import pytest

from dashboard.runs.jobs.specs import spec_for
from dashboard.runs.models import Run
from tests.support.world import collection, result


@pytest.fixture
def measured(world):
    return world.run(
        result("test_sound", value_check="checked", value_key="a"),
        result("test_shape", value_check="not_compared", value_key="b"),
        result("test_loose", value_check="wide_tolerance", value_key="c"),
        result("test_older"),
        result("test_fails", "fail"),
    )


@pytest.mark.parametrize(
    ("value", "cases"),
    [("checked", ["sound"]), ("unchecked", ["loose", "shape"]), ("unknown", ["older"])],
)
def test_search_finds_passes_by_it(measured, maintainer, value, cases):
    rows = maintainer.get("/matrix/", {"q": f"values:{value}"}).context["rows"]
    assert [row.test.case.removeprefix("test_") for row in rows] == cases


def test_the_list_the_matrix_and_the_tests_page_give_the_reason(measured, maintainer):
    listed = list(maintainer.get("/numerics/unchecked/").context["page"])
    assert [each.test.case for each in listed] == ["test_loose", "test_shape"]
    for page in ("/numerics/unchecked/", "/matrix/?q=loose", f"/tests/{listed[0].test_id}/"):
        assert "Its tolerance lets wrong numbers through." in maintainer.get(page).text
    assert "≈</abbr>" not in maintainer.get("/matrix/?q=sound").text
    items = maintainer.get("/api/v1/numerics/unchecked").json()["items"]
    assert [item["checks_values"] for item in items] == [False, False]


def test_a_cell_does_not_check_values_unless_each_variant_does(world, maintainer):
    found = {"ast": "checked", "sot": "not_compared"}
    results = [result(variant=name, value_check=each) for name, each in found.items()]
    world.run(collection("test_x", variants=list(found)), *results)
    assert len(maintainer.get("/matrix/", {"q": "values:unchecked"}).context["rows"]) == 1


def test_the_next_job_is_told_what_was_found_but_not_by_a_strangers_code(world, measured):
    job = world.queue()
    known = {"a": "checked", "b": "not_compared", "c": "wide_tolerance"}
    assert spec_for(job).known_value_checks == known
    Run.objects.filter(id=measured.run_id).update(untrusted=True)
    assert spec_for(job).known_value_checks == {}

import itertools
import math

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.history import reading
from dashboard.progress.numerics.rankings import RANKINGS
from dashboard.runs.models import CallSite
from dashboard.runs.results import call_sites
from dashboard.web.figures import at_least
from runner import Across, Mismatch, Tolerance
from tests.support.measured import address
from tests.support.records import measured
from tests.support.world import FILE, collection, result

MARKUP = '<a href="x">b</a>'
LISTS = [f"/numerics/{name}/" for name in (*RANKINGS, "across", "precision")]
LISTS += ["/numerics/", "/blockers/", "/ready/", "/flaky/", "/compare/"]


@pytest.fixture
def ranked(maintainer):
    def cases(name, **query):
        return [
            row.test.case for row in maintainer.get(f"/numerics/{name}/", query).context["page"]
        ]

    return cases


def traces(client):
    chart = client.get(address("test_x")).context["chart"]
    axis = chart["layout"]["yaxis"]
    rows = dict(zip(axis["tickvals"], map(str.strip, axis["ticktext"]), strict=True))
    assert axis["type"] == "log"
    assert all(axis["range"][0] < math.log10(y) < axis["range"][1] for y in rows)
    return {trace.get("name"): trace for trace in chart["data"]}, rows


def test_near_the_limit_ranks_passes_by_their_share(world, ranked):
    diffs = {"a": 6e-7, "b": 9e-7, "roomy": 1e-7, "fails": 2e-6}
    world.run(*(measured(case, diff) for case, diff in diffs.items()))
    assert ranked("near") == ["b", "a"]
    assert ranked("near", mode="pt") == ranked("near", path="elsewhere") == []


def test_a_check_that_went_leaves_the_lists(world, ranked, maintainer):
    world.run(measured(diff=9e-7))
    assert "None among the checks" in maintainer.get("/numerics/zeros/").text
    world.advance()
    world.run(result())
    assert ranked("near") == []


def test_a_check_that_was_expected_to_differ_is_no_site(world):
    world.run(measured(diff=1).model_copy(update={"outcome": "pass", "proof": "proven"}))
    assert not CallSite.objects.exists()


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_growth_does_not_depend_on_the_order_of_runs(world, ranked, order):
    commits = [world.advance() for _ in order]
    diffs = {"grew": [1e-9, 4e-9, 4e-9], "was_exact": [0, 0, 1e-12], "shrank": [1e-7, 1e-8, 1e-9]}
    for index in order:
        world.run(*(measured(case, own[index]) for case, own in diffs.items()), rev=commits[index])
    assert ranked("grown") == ["was_exact", "grew"]
    fields = ["test", "growth", "lowest_diff", "peak_used", "slack"]
    before = sorted(CallSite.objects.values_list(*fields))
    call_sites.rebuild(CallSite.objects.first().test.file)
    assert sorted(CallSite.objects.values_list(*fields)) == before


def test_chance_and_other_branches_are_no_growth(world, ranked):
    world.run(measured(diff=1e-9))
    world.run(measured(diff=1e-8))
    world.advance()
    world.run(measured(diff=1e-7, seed=5))
    world.checkout.git("switch", "-c", "side")
    world.run(measured(diff=1e-7), rev=world.checkout.commit())
    assert ranked("grown") == []


def test_loose_means_far_above_every_diff_ever_seen_in_any_mode(world, ranked):
    world.run(measured("once_near", 5e-7))
    world.advance()
    cases = ("once_near", "near_in_prim", "loose")
    world.run(
        *(measured(case, 1e-12, mode=mode) for case in cases for mode in ("pt", "pir")),
        measured("near_in_prim", 5e-7, mode="prim"),
        measured("float32", check={"dtype": "float32"}),
        measured("exact", atol=0),
    )
    assert ranked("loose") == ["loose"]
    world.run(collection(*cases), measured("loose", 5e-7, mode="prim"))
    assert ranked("loose") == ranked("loose", mode="pir") == []


def test_a_wider_tolerance_that_was_not_needed_rescues_nothing(world, ranked):
    world.run(measured("needed", 5e-7, 1e-8), measured("spare", 5e-9, 1e-8))
    for _ in range(2):
        world.advance()
        world.run(measured("needed", 5e-7), measured("spare", 5e-9))
    assert ranked("loosened") == ["needed"]


def test_the_tolerance_that_would_pass_is_rounded_up(world, maintainer):
    needs = Tolerance(atol=1.52587890625e-05, rtol=None)
    world.run(measured(diff=needs.atol, atol=0, passing_tolerance=needs))
    assert "atol <b>1.53e-05</b>" in maintainer.get("/numerics/failing/").text
    assert [at_least(figure) for figure in (1.231e-7, 0.25)] == ["1.24e-07", "0.251"]


def test_zero_nan_exact_and_unmeasured_each_have_their_own_look(world, maintainer):
    history = [measured(atol=0), measured(diff=math.nan), result(), measured(diff=math.inf)]
    for each in (*history, measured(diff=3e-7, check={"line": 40}), measured(diff=1e300)):
        world.advance()
        world.run(each)
    drawn, rows = traces(maintainer)
    assert [rows.get(y) for y in drawn["pir"]["y"][:5]] == ["0", "NaN", "not measured", "∞", None]
    assert drawn["pir"]["marker"]["symbol"] == ["circle", "x", "square-open", "x", "circle", "x"]
    limits = [rows.get(y, y) for y in drawn["limit in pir"]["y"]]
    assert limits[:2] + limits[4:5] == ["0", "0", None]


def test_a_chart_has_one_platform_and_each_commits_worst(world, maintainer):
    world.run(measured(diff=1e-8))
    world.run(measured(diff=1e-9, seed=1))
    world.run(measured(diff=1e-7), platform="H100")
    assert traces(maintainer)[0]["pir"]["y"] == [1e-8]


def awkward(world):
    mismatch = Mismatch(kind="none", where=MARKUP, what=MARKUP, there=MARKUP, here=MARKUP)
    shared = {"across": Across(mode="pt", mismatches=[mismatch]), "check": {"site": MARKUP}}
    world.advance(subject=MARKUP)
    return world.run(
        measured("test_x", 9e-7, **shared, enabled=False),
        measured(MARKUP, 1, **shared, cause=MARKUP, passing_tolerance=Tolerance(atol=1, rtol=1)),
        result("flaky" + MARKUP, "fail", cause=MARKUP, flaky=True),
    )


def test_users_text_stays_text(world, maintainer):
    failure = awkward(world).results.get(test__case=MARKUP)
    pages = [*LISTS, f"/blockers/{failure.id}/", address(MARKUP)]
    responses = [maintainer.get(page) for page in pages]
    assert {(each.status_code, MARKUP in each.text) for each in responses} == {(200, False)}
    assert "&lt;a href=" in traces(maintainer)[0]["pir"]["hovertext"][0]


@pytest.mark.parametrize("page", LISTS)
def test_history_adds_no_query(world, maintainer, page):
    counts = []
    for _ in range(2):
        awkward(world)
        with CaptureQueriesContext(connection) as queries:
            maintainer.get(page)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_empty_and_mistaken_requests_get_an_answer(world, maintainer):
    assert {maintainer.get(page).status_code for page in LISTS} == {200}
    world.run(collection("test_x"), result())
    assert "No numeric check has been measured" in maintainer.get("/numerics/").text
    assert "chart" not in maintainer.get(address("test_x")).context
    assert "not a path" in maintainer.get("/blockers/?path=../x").text
    assert "no run or platform" in maintainer.get("/compare/?first=run:9&second=x").text
    assert maintainer.get("/ready/patch/?mode=new").status_code == 400
    assert maintainer.get("/numerics/other/").status_code == 404


def test_the_prs_that_changed_this_sites_tolerance_are_marked_and_linked(world, maintainer):
    source = """import unittest
import numpy as np
class TestA(unittest.TestCase):
    def test_x(self):
        np.testing.assert_allclose(a, b, atol={})
    def test_other(self):
        np.testing.assert_allclose(a, b, atol={})
"""
    site = {"site": "TestA.test_x: a and b"}
    for pr, (atol, other) in enumerate([(1e-8, 1), (1e-7, 1), (1e-6, 1), (1e-6, 2)], 1):
        world.advance({FILE: source.format(atol, other)}, f"{MARKUP} (#{pr})")
        if pr != 2:
            world.run(measured(atol=atol, check=site))
    assert "has not been read" in maintainer.get(address("test_x")).text
    reading.read(world.repository, "main", "")
    marks = traces(maintainer)[0][None]
    assert (marks["x"], marks["text"]) == ([0.5], ["#3 +1<br>atol ×100"])
    assert "<a " not in marks["hovertext"][0]
    assert maintainer.get(marks["customdata"][0]).context["step"].pr == 3

import json
import re

import pytest
from django.utils.html import strip_tags

from dashboard.catalog.models import Test as RunTest
from dashboard.commands.output.history_json import document
from dashboard.history import reading
from dashboard.history.models import History
from dashboard.progress.trends import disagreements
from dashboard.runs.models import Platform, Subtotal
from tests.support.story import BASICS, FILE, method
from tests.support.world import result

TITLE = "[PIR] Enable <img src=x> & more"
PAGES = ["", "tests/", "prs/", "prs/2/", "tolerances/", "turned-off/", "never-run/", "unread/"]


def text(check_pir, atol):
    call = f"self.check_output(atol={atol}, check_pir={check_pir})"
    return method(call, "OpTest", "def test_y(self): self.check_output(check_pir=has_gpu())")


@pytest.fixture
def site(world, client, settings):
    settings.PUBLIC = True
    Platform.objects.update(target_mode="pir")
    world.added = world.advance(BASICS | {FILE: text(False, 0.1)}, "Add (#1)")
    world.enabled = world.advance({FILE: text(True, 0.2)}, f"{TITLE} (#2)")
    world.read = lambda: reading.read(world.repository, "main")[0]
    world.read()

    def get(url):
        response = client.get(url if url.startswith("/") else f"/history/{url}")
        assert response.status_code == 200
        return response.text

    world.get = get
    world.words = lambda url: " ".join(strip_tags(get(url).replace("<", " <")).split())
    return world


def lines(site, query=""):
    figure = re.search(r'id="burnup-figure"[^>]*>(.*?)</script>', site.get(query))[1]
    return {trace["name"].split()[0]: trace for trace in json.loads(figure)["data"]}


def test_enabled_and_proven_are_separate_lines(site):
    assert "proven" not in lines(site)
    assert "Proven not measured" in site.words("")
    site.run(result(enabled=False), rev=site.added)
    site.run(result(), result("test_y", enabled=False))
    found = lines(site)
    assert (found["all"]["y"][-1], found["enabled"]["y"], found["proven"]["y"]) == (
        2,
        [0, 1],
        [0, 1],
    )
    assert found["enabled"]["customdata"][-1] == "/history/prs/2/"
    assert "<img" not in found["enabled"]["hovertext"][-1]
    assert "proven" not in lines(site, "?mode=prim")


def test_a_result_counts_until_a_commit_takes_the_mode_away(site):
    site.run(result())
    site.advance(subject="Unrelated (#3)")
    site.run(result("test_y", "fail"))
    site.advance({FILE: text(False, 0.2)})
    site.run(result("test_y", "fail"))
    site.read()
    assert lines(site)["proven"]["y"] == [1, 1, 0]


def test_each_folder_has_its_own_burn_up(site):
    site.run(result())
    site.advance({FILE: None, "test/unit2/test_a.py": text(True, 0.2)})
    site.read()
    assert lines(site, "?path=./test/unit/&mode=PIR")["enabled"]["y"] == [0, 1, 0]
    assert lines(site, "?path=test/unit2").keys() == {"all", "enabled", "unknown"}
    assert "No commit has such tests" in site.words("?family=dy2st")


def test_a_runs_finding_wins_until_the_test_changes(site):
    def modes():
        return [(test["modes"], test["unknown"]) for test in document(site.read(), 0)["tests"]]

    site.run(result(enabled=False), result("test_y"))
    assert modes() == [(["legacy"], []), (["legacy", "pir"], [])]
    assert "test_x" not in site.words("tests/?mode=pir")
    assert lines(site)["unknown"]["y"][-1] == 0
    assert "found pir not enabled" in site.words(f"/tests/{RunTest.objects.get(case='test_x').id}/")
    site.advance({FILE: text(True, 0.3)})
    assert modes() == [(["legacy", "pir"], []), (["legacy", "pir"], [])]


def test_a_file_that_agreed_is_read_again_once_it_has_new_results(site):
    site.run(result())
    disagreements.settle()
    assert Subtotal.objects.filter(agrees=True).exists()
    site.advance()
    site.run(result(enabled=False))
    disagreements.settle()  # before that commit has been read
    history = site.read()
    disagreements.settle()
    assert [(each.test.case, each.enabled) for each in disagreements.findings(history)] == [
        ("test_x", False)
    ]


def test_a_prs_page_and_its_revert(site):
    site.advance({FILE: text(False, 0.1)}, f'Revert "{TITLE} (#2)" (#3)')
    site.read()
    enabling, reverting = site.words("prs/2/"), site.words("prs/3/")
    for words in ("1 test gained pir", "atol 0.1 → 0.2 loosened 2×", "It was reverted by #3"):
        assert words in enabling
    assert "This is a revert of #2" in reverting and "1 test lost pir" in reverting
    assert "2 tests added" in site.words("prs/1/")
    assert "test_x" in site.words("prs/2/?show=gained&mode=pir")
    assert "TestA::test_x" not in site.words("prs/2/?show=lost&mode=pir")
    listed = site.words("tolerances/")
    assert listed.index("0.1 → 0.2") < listed.index("0.2 → 0.1")


def test_the_timeline_says_why_each_pr_is_linked(site):
    site.advance({"README": ""}, "Unrelated (#3)")
    test = site.read().tests.get(case="test_x")
    words = site.words(f"tests/{test.id}/")
    assert "gained pir by an edit loosened atol 0.1 → 0.2" in words
    assert "#1 Add Added, with legacy" in words and "#3" not in words


def test_series_and_search(site):
    assert "1 merged PR in the series PIR" in site.words("prs/?series=[pir]")
    assert "1 merged PR The" in site.words("prs/?q=%231")
    assert "1 test " in site.words("tests/?q=testa::TEST_X")


def test_titles_stay_text_and_odd_filters_do_no_harm(site, client):
    for page in PAGES:
        assert "<img" not in site.get(f"{page}?q=%3Cimg&series=%3Cimg&show=%3Cimg")
        assert "is left out" in site.words(f"{page}?path=../x&mode=no&q=%00&page=-1")
        site.get(f"{page}?q=²+{'9' * 30}")
    for missing in ("prs/9/", f"prs/{'9' * 30}/", "commits/abc/", "tests/0/"):
        assert client.get(f"/history/{missing}").status_code == 404


def test_progress_and_problems_show(site):
    History.objects.update(tip="", total=10)
    assert "3 of 10 commits" in site.words("")
    History.objects.update(problem="The disk is full.", read=0)
    assert all("The disk is full." in site.words(page) for page in PAGES)


def test_a_private_site_needs_a_sign_in(site, client, settings):
    settings.PUBLIC = False
    assert {client.get(f"/history/{page}").status_code for page in PAGES} == {302}


def test_stored_reasons_and_labels_are_shown_in_chinese(site, client):
    site.advance({FILE: text(False, 0.3), "test/unit/test_b.py": "def ("}, "Break (#3)")
    history = site.read()
    client.cookies["django_language"] = "zh-hans"
    for page in ("unread/", "prs/3/"):
        assert "无法解析" in site.words(page) and "does not parse" not in site.words(page)
    for page in ("prs/", "prs/3/", "tolerances/"):
        assert "放宽" in site.words(page)
    assert not re.search("edited|by an edit|loosened", site.words("prs/3/"))
    assert document(history, 0)["unread"][0]["reason"].startswith("It does not parse")

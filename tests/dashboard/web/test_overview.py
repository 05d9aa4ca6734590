import re
from datetime import timedelta
from html import unescape

from django.db.models import F

from dashboard.accounts.models import ApiToken
from dashboard.progress.overview import suite_map
from dashboard.runs.models import Flip, Platform
from tests.support.world import AS_RESULT, result


def week(client):
    return {
        turn: n["pir"] for turn, n in client.get("/api/v1/overview").json()["week"].items() if n
    }


def test_every_count_leads_to_that_many_tests(community, maintainer):
    links = re.findall(
        r'href="(/(?:matrix|ready|blockers)/[^"]*)"[^>]*>(.*?)</a>',
        "".join(maintainer.get(f"{part}?mode=pir").text for part in ("/", "/most-blocking/")),
    )
    counted = {}
    for url, words in links:
        number = re.search(r'(?:^|</i>)(\d+)(?![\d%])|"number">(\d+)<', words)
        if number and re.search(r"state=|q=|ready|blockers", url):
            page = maintainer.get(unescape(url)).context["page"]
            counted[url] = int(number[1] or number[2]), page.paginator.count
    assert len(counted) > 6
    assert {url: pair for url, pair in counted.items() if pair[0] != pair[1]} == {}


def test_the_week_is_now_against_seven_days_ago(world, maintainer):
    def measure(*outcomes):
        world.advance()
        world.run(*(result(f"test_{n}", outcome) for n, outcome in enumerate(outcomes)))

    measure("pass", "fail", "pass")
    assert week(maintainer) == {}
    measure("fail", "pass", "fail")
    measure("fail", "pass", "pass")
    assert week(maintainer) == {"gained": 1, "lost": 1, "broke": 1}
    Flip.objects.update(at=F("at") - timedelta(days=8))
    assert week(maintainer) == {}


def test_the_areas_add_up(world, maintainer, monkeypatch):
    monkeypatch.setattr(suite_map, "MOST_FILES", 1)
    files = [f"test/{folder}/test_{n}.py" for folder, n in ("a1", "a2", "a3", "b1")]
    world.advance(dict.fromkeys(files, ""))
    for file in files:
        world.run(result(), result("test_y", "fail" if file == files[1] else "pass"), file=file)
    areas = maintainer.get("/api/v1/map").json()["items"]
    assert [(a["path"], a["tally"]["migrated"], a["tally"]["applicable"]) for a in areas] == [
        ("test", 7, 8),
        ("test/a", 5, 6),
        ("test/b", 2, 2),
        ("test/a/test_2.py", 1, 2),
        ("test/a/", 4, 4),
        ("test/b/test_1.py", 2, 2),
    ]


def test_the_target_is_the_furthest_mode_that_can_run_until_one_is_chosen(world, maintainer):
    def lead():
        return maintainer.get("/").context["lead"].mode

    world.run(result())
    assert lead() == "prim"
    Platform.objects.update(cinn=True)
    assert lead() == "cinn"
    world.run(result(mode="cinn", outcome="unavailable"))
    assert lead() == "prim"
    maintainer.post("/target/", {"hidden": ["prim", "pt"]})
    assert lead() == "pir"
    assert [row.tally.mode for row in maintainer.get("/all-modes/").context["modes"]] == [
        "legacy",
        "pir",
        "cinn",
    ]

    refused = maintainer.post("/target/", {"mode": "pt", "hidden": ["pt"], "date": "1/2/2030"})
    assert set(refused.context["form"].errors) == {"hidden", "date"}
    chosen = {"mode": "pt", "date": "2030-01-02", "hidden": ["legacy"]}
    bearer = {"Authorization": f"Bearer {ApiToken.objects.issue(maintainer.user, 'script')}"}
    answer = maintainer.put("/api/v1/target", chosen, "application/json", headers=bearer)
    assert answer.status_code == 204
    assert lead() == "pt"
    assert maintainer.get("/api/v1/target").json().items() >= chosen.items()


def test_a_test_that_breaks_in_a_hidden_mode_is_still_shown(world, maintainer):
    world.run(result(), result(mode="pt", outcome="fail"))
    maintainer.post("/target/", {"hidden": ["pt"]})
    assert "1 test is broken now" in maintainer.get("/").text
    assert 'data-mode="pt"' in maintainer.get("/matrix/?state=broken").text
    assert 'data-column="pt"' not in maintainer.get("/matrix/").text


def test_a_new_site_claims_no_trend(world, maintainer):
    world.measure(None, "✓↑■■")
    page = maintainer.get("/?mode=pir")
    assert '<strong id="works">50%</strong>' in page.text
    assert "1 of those enabled, so 25% is migrated" in page.text
    assert "Too little data" in page.text
    assert (page.context["chart"], "7 days" in page.text) == (None, False)
    assert 'id="works"' not in maintainer.get("/").text  # nothing has run in the target


def test_only_a_test_that_was_seen_not_to_work_in_pir_needs_the_old_ir(world, maintainer):
    def needing():
        row = maintainer.get("/all-modes/").context["modes"][0]
        found = maintainer.get("/matrix/", {"q": row.search}).context["tests"]
        assert found == (row.needed_by or 0)
        return row.needed_by

    in_legacy = [result(f"test_{n}", mode="legacy", observed=["legacy"]) for n in range(4)]
    world.run(*in_legacy)
    assert needing() is None
    broken_in_both = [result("test_4", "fail", mode=mode) for mode in ("legacy", "pir")]
    in_pir = [result(f"test_{n}", **AS_RESULT[state]) for n, state in enumerate("↑■?")]
    world.run(*in_legacy, *in_pir, *broken_in_both)
    assert needing() == 2

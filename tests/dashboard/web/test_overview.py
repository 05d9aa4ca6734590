import re
from datetime import timedelta
from html import unescape

from django.db.models import F

from dashboard.progress.overview import suite_map
from dashboard.runs.models import Flip
from tests.support.world import result


def week(client):
    return {
        turn: n["pir"] for turn, n in client.get("/api/v1/overview").json()["week"].items() if n
    }


def test_every_count_leads_to_that_many_tests(community, maintainer):
    links = re.findall(
        r'href="(/(?:matrix|ready|blockers)/[^"]*)"[^>]*>(.*?)</a>', maintainer.get("/").text
    )
    counted = {}
    for url, words in links:
        number = re.search(r'^[+−]?(\d+)(?![\d%])|"number">(\d+)<', words)
        if number and re.search(r"state=|q=|ready|blockers", url):
            page = maintainer.get(unescape(url)).context["page"]
            counted[url] = int(number[1] or number[2]), page.paginator.count
    assert len(counted) > 10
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


def test_the_map_adds_up_and_is_not_drawn_for_what_was_not_measured(world, maintainer, monkeypatch):
    monkeypatch.setattr(suite_map, "MOST_FILES", 1)
    files = [f"test/{folder}/test_{n}.py" for folder, n in ("a1", "a2", "a3", "b1")]
    world.advance(dict.fromkeys(files, ""))
    for file in files:
        world.run(result(), result("test_y", "fail" if file == files[1] else "pass"), file=file)
    (trace,) = maintainer.get("/map/").context["chart"]["data"]
    assert list(zip(trace["labels"], trace["values"], trace["marker"]["colors"], strict=True)) == [
        ("test/  1 of 8 left", 8, -1),
        ("a/  1 of 6 left", 6, -1),
        ("b/  0 of 2 left", 2, -1),
        ("2", 2, 1 / 2),
        ("2 more files", 4, 0),
        ("1", 2, 0),
    ]
    assert len(maintainer.get(trace["customdata"][4]).context["entries"]) == 3
    assert "Nothing has been measured in cinn" in maintainer.get("/map/?mode=cinn").text

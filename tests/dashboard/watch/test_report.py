import pytest

from dashboard.history.reading import read
from dashboard.watch import chores
from tests.support.story import BASICS
from tests.support.world import FILE

STATIC = """
import unittest
import numpy as np
from paddle.pir_utils import test_with_pir_api

class TestA(unittest.TestCase):
    {decorator}
    def test_0(self):
        np.testing.assert_allclose(1, 1, atol={atol})
"""


@pytest.fixture
def report(maintainer):
    return lambda **asked: maintainer.get("/api/v1/report", {"mode": "pir"} | asked).json()


def test_it_compares_the_end_with_the_last_run_before_the_dates(world, report, maintainer):
    before = world.measure("2030-01-01", "↑■✓✓↑✓")
    world.measure("2030-01-10", "✓↑✕✕■✓✓")
    chores.track_regressions()
    last = world.measure("2030-01-12", "✓↑✕✓■✓✓")
    world.measure("2030-01-20", "✕✕✕✕✕✕✕")

    found = report(since="2030-01-08", until="2030-01-12")
    assert [level["sha"] for level in found["ends"]] == [before, last]
    assert found["gained"] == {"tests": 2, "by_file": {FILE: {"migrated": 1, "ready": 1}}}
    assert found["lost"] == {"tests": 2, "by_file": {FILE: {"broken": 1, "blocked": 1}}}
    assert "1 test worked when it was first run, which is no gain." in found["notes"]
    assert found["regression_count"] == 1
    assert report(since="2030/1/8", until="2030年1月12日") == found
    assert (report()["since"], report()["regression_count"]) == ("2030-01-14", 0)

    text = maintainer.get("/report.md?mode=pir&since=2030-01-08&until=2030-01-12").text
    assert (
        f"### Lost: 2\n\n| File | Became |\n| --- | --- |\n| `{FILE}` | 1 blocked, 1 broken |"
        in text
    )


def test_what_was_not_measured_is_not_zero(world, report, maintainer):
    world.advance({"test/unit/test_b.py": ""})
    world.measure("2030-01-01", "✓■")
    world.measure("2030-01-20", "✓■")
    for asked in ({"until": "2030-01-01"}, {"until": "2030-01-19"}, {"mode": "cinn"}):
        found = report(**asked)
        assert [found[key] for key in ("gained", "lost", "loosened_count", "contributors")] == [
            None
        ] * 4
        for page in ("/report/", "/report.md"):
            assert "Gained" not in maintainer.get(page, {"mode": "pir"} | asked).text
    assert report()["gained"]["tests"] == 0
    assert "1 registered file was not run again" in " ".join(report()["notes"])


def test_git_names_who_enabled_a_mode_and_loosened_a_tolerance(world, report, maintainer):
    def write(day, author, decorator="", atol="1e-7"):
        world.advance({FILE: STATIC.format(decorator=decorator, atol=atol)}, day=day, author=author)

    world.advance(BASICS, day="2030-01-01")
    write("2030-01-01", "first")
    write("2030-01-10", "a|b `@all`", "@test_with_pir_api", "1e-3")
    write("2030-01-11", "reverter", atol="1e-3")
    read(world.repository, "main")

    found = report(since="2030-01-10")
    assert [tuple(each.values()) for each in found["contributors"]] == [
        ("a|b `@all`", 1, 0),
        ("reverter", 0, 1),
    ]
    assert [(each["old"], each["new"]) for each in found["loosened"]] == [(1e-7, 1e-3)]
    assert report(since="2030-01-11")["loosened_count"] == 0
    text = maintainer.get("/api/v1/report.md?mode=pir&since=2030-01-10").text
    assert "| `a¦b '@\u2060all'` | 1 | 1 | 0 |" in text
    assert "| 1e-7 → 1e-3 |" in text


@pytest.mark.parametrize(
    ("asked", "status"),
    [
        ("since=01/02/2030", 400),
        ("since=2030-01-02&until=2030-01-01", 400),
        ("mode=none", 400),
        ("until=0001-01-01", 200),
        ("since=0001-01-01&until=9999-12-31", 200),
    ],
)
def test_odd_dates_get_an_answer(world, maintainer, asked, status):
    world.measure(None, "✓")
    assert maintainer.get(f"/report.md?{asked}").status_code == status
    assert bool(maintainer.get(f"/report/?{asked}").context["form"].errors) == (status == 400)

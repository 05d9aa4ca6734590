import re
from html import unescape

import pytest

from dashboard.runs.models import Platform
from dashboard.web.views import pages
from tests.support.world import AS_RESULT, result

FILES = {"test/a/test_1.py": "✓✓↑○", "test/b/test_2.py": "✓■?✕", "test/b/test_3.py": "↑■"}


@pytest.fixture(autouse=True)
def suite(world):
    world.advance(dict.fromkeys(FILES, "") | {"test/unit/test_a.py": None})
    for file, states in FILES.items():
        world.run(*(result(f"test_{n}", **AS_RESULT[s]) for n, s in enumerate(states)), file=file)
    Platform.objects.update(target_mode="pir")


def fractions(page, column):
    return re.findall(rf'data-column="{column}">.*?title="[^"]*">([^<]*)', page.text)


def names(page):
    return [row.test.file.path[-4] + row.test.case[-1] for row in page.context["rows"]]


def test_folders_show_a_fraction_and_most_work_comes_first(maintainer):
    page = maintainer.get("/matrix/")
    assert [entry.name for entry in page.context["entries"]] == ["b", "a"]
    assert fractions(page, "pir") == ["2 / 6 ", "3 / 3"]
    assert fractions(page, "prim") == ["not run", "not run"]
    assert "10 tests · 3 files" in page.text
    assert fractions(maintainer.get("/matrix/?sort=name"), "pir") == ["3 / 3", "2 / 6 "]


def test_tests_come_worst_first_on_every_page(maintainer, monkeypatch):
    monkeypatch.setattr(pages.paged, "__defaults__", (3,))

    def listed(query):
        return [
            n for p in "1234" for n in names(maintainer.get(f"/matrix/?q=test&page={p}{query}"))
        ]

    assert " ".join(listed("")) == "23 21 22 20 31 30 12 10 11 13"
    assert listed("&sort=name") == sorted(listed(""))


def test_the_filter_goes_down_with_each_link(maintainer, monkeypatch):
    monkeypatch.setattr(pages.paged, "__defaults__", (2,))
    page = maintainer.get("/matrix/?mode=pir&q=is:migrated,blocked")
    found = {}
    for link in re.findall(r'href="(?:/matrix/)?(\?[^"]*path=test(?:/|%2F)[^"]*)"', page.text):
        below = maintainer.get(f"/matrix/{unescape(link)}").context
        found[below["filter"].path] = below["tests"]
    assert found == {"test/a": 2, "test/b": 3, "test/b/test_2.py": 2}


def test_platforms_as_columns_count_what_one_of_them_never_saw(world, maintainer):
    on_gpu = {"file": "test/b/test_3.py", "platform": "gpu"}
    world.run(result("test_0"), result("test_1"), result("test_2", "fail"), **on_gpu)
    page = maintainer.get("/matrix/?columns=platforms&platform=cpu")
    assert fractions(page, "gpu") == ["2 / 7 ", "not run"]
    assert fractions(page, "cpu") == ["2 / 7 ", "3 / 3"]

    page = maintainer.get("/matrix/?columns=platforms&platform=cpu&state=broken")
    states = [[cell.state for cell, _ in row.cells] for row in page.context["rows"]]
    assert states == [["broken", "not_run"], ["not_run", "broken"]]

"""A history that an earlier version of the reader stored."""

import pytest

from dashboard.history import reading, walk
from dashboard.history.models import Change, History, SourceTest
from tests.support.story import BASICS, FILE, method


@pytest.fixture
def outdated(world, settings):
    settings.PUBLIC = True
    world.advance(BASICS | {FILE: method("pass")}, "Add (#1)")
    world.advance({FILE: method("pass", above="@test_with_pir_api")}, "Enable (#2)")
    reading.read(world.repository, "main")
    History.objects.update(reader_version=0)
    SourceTest.objects.update(modes="cinn")
    return world


def enabled(client):
    return [test["enabled"] for test in client.get("/api/v1/history/tests").json()["items"]]


def test_it_is_shown_whole_until_its_replacement_is_complete(outdated, client, monkeypatch):
    def interrupt(history):
        if history.read == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(walk, "SAVE_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        reading.read(outdated.repository, "main", on_progress=interrupt)
    assert enabled(client) == [["cinn"]]
    assert "An earlier version of pirboard read this" in client.get("/history/").text

    seen = []
    reading.read(outdated.repository, "main", on_progress=lambda history: seen.append(history.read))
    assert seen[0] == 2  # it went on where it stopped
    assert enabled(client) == [["legacy", "pir"]]
    assert "An earlier version" not in client.get("/history/").text
    assert (History.objects.get().rev, Change.objects.count()) == ("main", 2)


def test_a_later_since_still_reads_all_that_was_stored(outdated):
    history, first = reading.read(outdated.repository, "main", since="HEAD")
    assert (history.read, first, history.is_outdated) == (3, 3, False)

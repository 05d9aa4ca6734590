"""With other processes: the command, a browser and PostgreSQL."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.history.story import BASICS, FILE, method
from tests.system import eventually

HERE = Path(__file__).parent
MARKED = method("pass", above="@test_with_pir_api")
CATCH_UP = """
from pirboard.dashboard.history.upkeep import catch_up
from pirboard.dashboard.runs.tracking import serve
serve(repository := Repository.objects.get(), "HEAD")
catch_up(repository)
print(*Step.objects.values_list("pr", flat=True), History.objects.get().tip)
"""


def test_the_command_and_then_the_schedulers_child(pirboard, checkout, tmp_path):
    checkout.commit(BASICS | {FILE: MARKED}, "Add (#1)")
    done = pirboard("history", "--repo", checkout.folder, "--json", "out.json")
    assert (done.returncode, done.stderr) == (0, "")
    assert "pir          1 enabled" in done.stdout
    assert json.loads((tmp_path / "out.json").read_text())["tests"][0]["modes"] == ["legacy", "pir"]
    tip = checkout.commit(subject="Later (#2)")
    assert pirboard("shell", "-c", CATCH_UP).stdout.endswith(f"1 2 {tip}\n")


@pytest.fixture
def site(live_server, settings, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop running
    settings.PUBLIC = True
    return live_server.url


def test_the_burn_up_refreshes_and_a_click_opens_the_pr(site, story, page):
    story.commit({FILE: method("pass")}, "Add (#1)")
    story.read()
    page.goto(f"{site}/history/")
    expect(page.locator("#enabled strong")).to_have_text("0")
    story.commit({FILE: MARKED}, "Enable <a href='/x'>it</a> (#2)")
    story.read()
    expect(page.locator("#enabled strong")).to_have_text("1")
    step = page.locator("#burnup .scatterlayer .point").nth(1)

    def label():  # again and again, since the chart is drawn after the text has changed
        page.mouse.move(0, 0)
        step.hover(force=True)
        page.wait_for_timeout(100)
        return "".join(page.locator("#burnup .hovertext").all_text_contents())

    eventually(lambda: "<a href='/x'>it</a>" in label())
    step.click(force=True)
    expect(page.locator("#gained-pir strong")).to_have_text("1")


def test_what_is_stored_and_shown_holds_on_postgresql_too(postgresql):
    chosen = [
        HERE,
        "-k",
        "odd_filters or separate_lines or its_revert or joins_the or second_parent",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *chosen],
        env=os.environ | {"DATABASE_URL": postgresql},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout

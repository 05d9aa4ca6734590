"""The command, and `up` reading in the background while a browser watches."""

import json
import os
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.history.story import BASICS, FILE, method

HERE = Path(__file__).parent
MARKED = method("pass", above="@test_with_pir_api")


def test_the_command(pirboard, checkout, tmp_path):
    checkout.commit(BASICS | {FILE: MARKED})
    done = pirboard("history", "--repo", checkout.folder, "--json", "out.json")
    assert (done.returncode, done.stderr) == (0, "")
    assert "pir          1 enabled" in done.stdout
    assert json.loads((tmp_path / "out.json").read_text())["tests"][0]["modes"] == ["legacy", "pir"]
    wrong = pirboard("history", "--repo", checkout.folder, "--since=--all")
    assert (wrong.returncode, wrong.stderr.count("\n")) == (2, 1)


def test_the_burn_up_fills_in_and_a_click_opens_the_pr(pirboard, checkout, page):
    checkout.commit(BASICS | {FILE: method("pass")}, "Add (#1)")
    with pirboard.started("up", "--repo", checkout.folder, "--port=0", "--jobs=1") as site:
        page.goto(site.link)
        page.get_by_role("link", name="History", exact=True).click()
        expect(page.locator("#enabled strong")).to_have_text("0")
        checkout.commit({FILE: MARKED}, "Enable <a href='/x'>it</a> (#2)")
        expect(page.locator("#enabled strong")).to_have_text("1")
        step = page.locator("#burnup .scatterlayer .point").nth(1)
        step.hover(force=True)
        expect(page.locator("#burnup .hovertext")).to_contain_text("<a href='/x'>it</a>")
        step.click(force=True)
        expect(page.locator("#gained-pir")).to_contain_text("1test gained pir")


def test_what_is_stored_and_shown_holds_on_postgresql_too(postgresql):
    chosen = [HERE / f"test_{name}.py" for name in ("pages", "identity")]
    chosen.append(f"{HERE}/test_reading.py::test_upstream_as_the_second_parent_keeps_its_prs")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *chosen],
        env=os.environ | {"DATABASE_URL": postgresql},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout

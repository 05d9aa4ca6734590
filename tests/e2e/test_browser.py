"""From a click, through Celery and a real worker with real Paddle, back to the page."""

import pytest
from playwright.sync_api import expect

from tests.support.processes import PROGRAM_TESTS, redis_server
from tests.support.signing_in import sign_in
from tests.support.system import Hanging, alive, eventually

FILE = "test/test_scale.py"


@pytest.fixture(params=["embedded", "redis and postgresql"])
def site(request, pirboard, checkout):
    checkout.commit({FILE: PROGRAM_TESTS})
    up = pirboard.started("up", "--repo", checkout.folder, "--port=0", "--jobs=1")
    if request.param == "embedded":
        with up as running:
            yield running
        return
    with redis_server() as broker:
        pirboard.env |= {
            "BROKER_URL": broker,
            "DATABASE_URL": request.getfixturevalue("postgresql"),
        }
        with up as running:
            yield running


def start_run(page, tests=""):
    page.get_by_role("link", name="Start a run").click()
    page.get_by_label("Tests").fill(tests)
    for mode in ("legacy", "pt", "prim"):
        page.get_by_label(mode, exact=True).uncheck()
    page.get_by_role("button", name="Run", exact=True).click()


def register_and_run(page):
    page.get_by_role("button", name="Register and run").dblclick()
    expect(page.locator(".first-run")).to_be_hidden()
    page.goto(f"{page.url}runs/1/")
    expect(page.locator("#status")).to_have_text("finished")
    page.get_by_role("link", name="Progress").click()
    expect(page.locator("#mode-pir")).to_contain_text("1 / 2 ✕")
    expect(page.locator("#mode-cinn")).to_contain_text("unavailable")


def fix_and_rerun(page, site, checkout):
    page.goto(f"{site.address}/matrix/?path={FILE}")
    cell = page.get_by_role("row", name="test_wrong").locator("[data-mode=pir]")
    expect(cell).to_contain_text("broken")
    checkout.commit({FILE: PROGRAM_TESTS.replace("[2, 5]", "[2, 4]")})
    page.evaluate("window.neverReloaded = true")
    page.get_by_role("button", name="Re-run test_wrong [pir]").dblclick()
    expect(cell).to_contain_text("migrated")
    assert page.evaluate("window.neverReloaded")
    cell.get_by_role("link").click()
    expect(page.locator("#pir .variant")).to_contain_text("proven pass")
    page.get_by_role("link", name="Runs", exact=True).click()
    expect(page.get_by_role("row", name="::test_wrong")).to_have_count(1)


def cancel_a_hanging_test(page, site, checkout):
    hanging = Hanging()
    checkout.commit({"test/test_slow.py": hanging.source})
    page.get_by_role("link", name="Progress").click()
    expect(page.get_by_text("2 registered files")).to_be_visible()  # the scheduler's doing
    idle = set(site.descendants())
    start_run(page, "test/test_slow.py")
    eventually(hanging.children)
    testing = set(site.descendants()) - idle
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status")).to_have_text("cancelled")
    assert testing
    eventually(lambda: not alive(testing))


def test_a_maintainer_registers_runs_reruns_and_cancels(site, page, checkout):
    sign_in(page, site.link)
    register_and_run(page)
    fix_and_rerun(page, site, checkout)
    cancel_a_hanging_test(page, site, checkout)
    page.close()
    assert "Traceback" not in site.output

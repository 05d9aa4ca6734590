import pytest
from playwright.sync_api import expect

from tests.support.story import FILE, method
from tests.support.system import eventually

MARKED = method("pass", above="@test_with_pir_api")


@pytest.fixture
def site(live_server, settings, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop running
    settings.PUBLIC = True
    return live_server.url


def test_the_burn_up_refreshes_and_a_click_opens_the_pr(site, story, page):
    story.commit({FILE: method("pass")}, "Add (#1)")
    story.read()
    page.goto(f"{site}/history/?mode=pir")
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

"""A reviewer reads a finding, mistypes a test's name, and accepts the verdict."""

from playwright.sync_api import expect

from dashboard.pulls import manual
from tests.dashboard.pulls.test_findings import FAIL, PASS, SOURCE
from tests.e2e.test_journeys import Visitor
from tests.support.checks import branch, finish
from tests.support.world import FILE


def test_what_is_typed_outlasts_a_refusal_and_a_refresh(
    world, maintainer, live_server, monkeypatch, page
):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop running
    world.advance({FILE: SOURCE})
    branch(world, {FILE: SOURCE.replace("        self.assertIn(value, [2])\n", "")})
    check = manual.start_check(world.repository, "work", [], maintainer.user)
    finish(world, check, [FAIL], [PASS])
    visitor = Visitor(page, live_server.url, "en")
    visitor.arrive(maintainer)
    page.goto(live_server.url + check.get_absolute_url())
    visitor.sees("#attention .deleted", "self.assertIn(value, [2])")

    page.get_by_text("Add tests", exact=True).click()
    visitor.fill("More tests", f"{FILE}::TestA::test_z")
    visitor.click("button", "Run again with these")
    expect(page.locator("#add-tests .errorlist")).to_be_in_viewport()
    expect(page.get_by_label("More tests")).to_have_value(f"{FILE}::TestA::test_z")

    page.locator("#accept summary").click()
    visitor.fill("Why it can be merged as it is", "The list is going.")
    with page.expect_response(lambda r: r.status == 200 and r.url.endswith(f"/{check.id}/")):
        world.repository.touch()
    visitor.click("button", "Accept")
    visitor.sees("#accepted", "The list is going.")
    visitor.sees("#verdict", "accepted")
    page.close()

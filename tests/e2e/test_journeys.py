"""A lead's, a contributor's and a reviewer's morning, in a real browser and both languages."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.utils import translation
from playwright.sync_api import expect

from dashboard.accounts.links import sign_in_link
from dashboard.accounts.models import Role
from tests.support.community import HOSTILE
from tests.support.signing_in import sign_in

PHONE = {"width": 375, "height": 700}


class Visitor:
    """Chinese comes with the dark theme and a phone, so that axe meets those too."""

    def __init__(self, page, address, language):
        self.page, self.address, self.language, self.requests = page, address, language, []
        page.set_extra_http_headers({"Accept-Language": language})
        page.on("request", lambda request: self.requests.append(request.url))
        if language != "en":
            page.emulate_media(color_scheme="dark")
            page.set_viewport_size(PHONE)

    def arrive(self, client):
        link = sign_in_link(client.user)
        sign_in(self.page, self.address + link[link.index("/sign-in/") :])

    def word(self, english):
        with translation.override(self.language):
            said = translation.gettext(english)
        assert self.language == "en" or said != english
        return said

    def click(self, role, english):
        self.page.get_by_role(role, name=self.word(english), exact=True).first.click()

    def fill(self, english, text):
        self.page.get_by_label(self.word(english), exact=True).fill(text)

    def sees(self, selector, text):
        expect(self.page.locator(selector).first).to_contain_text(text)
        self.page.wait_for_load_state()
        found = Axe().run(self.page).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []
        assert self.page.locator("#hostile").count() == 0
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert all(url.startswith((self.address, "blob:")) for url in self.requests)

    def search(self, text):
        self.page.keyboard.press("/")
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")


@pytest.fixture(params=["en", "zh-hans"])
def visitor(request, community, live_server, monkeypatch, page):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop running
    yield Visitor(page, live_server.url, request.param)
    page.close()


def test_a_lead_reads_the_news_and_starts_a_campaign(visitor, maintainer):
    page = visitor.page
    visitor.arrive(maintainer)
    visitor.click("link", "Change the target")
    page.get_by_label(visitor.word("Target mode")).select_option("pir")
    page.locator("[name=date]").fill("2099-01-01")
    page.get_by_label("cinn", exact=True).check()
    visitor.sees("h1", "cpu")
    visitor.click("button", "Save")
    page.locator("#legend summary").click()
    expect(page.locator("#trend")).to_contain_text(visitor.word("works"))
    expect(page.locator("#mode-cinn")).to_have_count(0)
    expect(page.locator("#broke")).to_contain_text(HOSTILE)
    expect(page.locator("#blockers")).to_contain_text(HOSTILE)
    visitor.sees("#forecast", "2099-01-01")
    page.locator("#mode-pir a").click()
    visitor.sees(".shares", "2 / 4")
    visitor.click("link", "Progress")
    visitor.click("link", "Report")
    visitor.sees("#lost", "test_a.py")
    visitor.click("link", "Overview")
    page.locator("#blockers li a").first.click()
    visitor.sees("h2", HOSTILE)
    visitor.click("link", "Progress")
    visitor.click("link", "Campaigns")
    visitor.click("link", "New campaign")
    visitor.fill("Name", "Dy2St under PIR")
    visitor.fill("Tests", f"test_a\ntest_{HOSTILE}")
    visitor.click("button", "Show what is read")
    visitor.sees("#doubts", "test_")
    visitor.sees("#lines", "test/unit/test_a.py")
    page.get_by_label(visitor.word("Leave out the names that are unmatched or ambiguous")).check()
    visitor.click("button", "Save")
    visitor.sees("#burnup", visitor.word("proven (from runs)"))
    expect(page.locator("#share")).to_contain_text("25%")
    visitor.click("link", "Markdown table")
    expect(page.locator("pre")).to_contain_text(visitor.word("open to claim"))


def test_a_contributor_claims_a_file_and_finds_what_to_do(visitor, signed_in, community):
    page = visitor.page
    visitor.arrive(signed_in(Role.VIEWER))
    visitor.click("link", "Campaigns")
    visitor.sees("main", HOSTILE)
    page.get_by_role("link", name=HOSTILE).click()
    page.get_by_role("link", name=f"{visitor.word('Claim')} test_a.py").click()
    visitor.fill("Note", HOSTILE)
    visitor.click("button", "Claim")
    visitor.sees("tr:target", "viewer")
    visitor.search("pir:blokced")
    visitor.sees(".error:visible", "blocked")
    visitor.search("pir:blocked dir:unit")
    visitor.sees(".matrix", HOSTILE)
    page.locator("[data-mode=pir] a").click()
    visitor.sees("#pir details[open] pre.traceback", HOSTILE)
    page.locator('a[href*="/results/?"]').click()
    visitor.sees("#strip", visitor.word("Recent commits"))
    visitor.click("link", "Next steps")
    visitor.click("link", "Ready to enable")
    page.locator('.choices [href*="mode=pir"]').click()
    visitor.sees(".findings", "test_r")
    page.goto(f"{page.url}&path=test/unit&q=FAIL: test_gone (test_a.TestA)")
    visitor.sees(".empty", visitor.word("No test matches"))


def test_a_reviewer_checks_a_pull_request(visitor, maintainer):
    page = visitor.page
    visitor.arrive(maintainer)
    visitor.click("link", "Changes")
    visitor.sees("table", HOSTILE)
    visitor.requests.clear()
    visitor.search("#9")
    page.locator("#found-prs a").click()
    visitor.sees("#verdict", {"en": "1 test newly fails"}.get(visitor.language, "1 个单测"))
    expect(page.locator("#tolerances")).to_contain_text(visitor.word("loosened"))
    page.locator("#attention a").first.click()
    visitor.sees("pre.log", HOSTILE)
    assert not any("plotly" in url for url in visitor.requests)
    page.locator("h1 a").click()
    expect(page.locator("#chart")).to_contain_text(visitor.word("not measured"))
    visitor.sees("#open-pulls", HOSTILE)
    page.locator("#open-pulls a").click()
    visitor.click("button", "Re-run")
    expect(page.locator("#others")).to_contain_text(visitor.word("failure"))


def test_a_maintainer_follows_a_regression_to_the_failing_line(visitor, maintainer):
    page = visitor.page
    visitor.arrive(maintainer)
    visitor.click("link", "Changes")
    visitor.click("link", "Recent commits")
    visitor.sees("#commits", HOSTILE)
    visitor.click("link", "Numerics")
    visitor.sees(".findings", "test_x")
    visitor.click("link", "Next steps")
    visitor.click("link", "Triage")
    visitor.sees(".findings", HOSTILE)
    visitor.click("link", "Edit")
    visitor.sees("main", HOSTILE)
    visitor.click("link", "Regressions")
    visitor.sees(".findings", HOSTILE)
    visitor.click("link", "Bisections")
    visitor.sees(".findings", "test_y")
    page.locator(".findings a").first.click()
    visitor.sees("#culprit", visitor.word("Looking for the culprit"))
    page.locator(".heading a").click()
    visitor.sees("h1", HOSTILE)
    page.locator("#tests a").first.click()
    page.locator("#evidence > summary").click()
    page.locator("#other-ways > summary").click()
    visitor.sees("#pir mark", "self.check_output(")
    page.locator("#rerun-mode").click()
    expect(page.locator("#notice a")).to_be_visible()
    expect(page.locator("#rerun-mode")).to_be_hidden()
    page.locator(".modes [data-mode=pt]").click()
    expect(page.locator("#pt h2")).to_have_text(visitor.word("It has not been run in this mode."))


def test_the_apis_docs_need_no_other_site(db, live_server, settings, page):
    settings.PUBLIC = True
    visitor = Visitor(page, live_server.url, "en")
    page.goto(f"{live_server.url}/api/v1/docs")
    expect(page.get_by_text(re.compile("^List Blockers"))).to_be_visible()
    assert all(url.startswith((live_server.url, "data:")) for url in visitor.requests)


def test_an_administrator_invites_someone_and_later_removes_them(visitor, signed_in):
    page, administrator = visitor.page, signed_in(Role.ADMINISTRATOR)

    def press_twice(english):
        """The second click comes while the browser waits for the first one's answer."""
        button = page.get_by_role("button", name=visitor.word(english), exact=True)
        with page.expect_event("load"):
            button.evaluate("button => { button.click(); setTimeout(() => button.click(), 5) }")

    visitor.arrive(administrator)
    visitor.click("link", "Admin")
    visitor.fill("Name", "li")
    press_twice("Make an account")
    lost = page.locator("#secret").inner_text()
    page.reload()
    visitor.sees("#secret", lost)
    page.get_by_role("link", name="li", exact=True).click()
    visitor.sees("h1", "li")
    press_twice("Make a new link")
    link = page.locator("#secret").inner_text()
    page.context.clear_cookies()
    page.goto(visitor.address + link[link.index("/sign-in/") :])
    visitor.sees("h1", "li")
    press_twice("Sign in")
    visitor.sees("h1", visitor.word("Password"))
    for field in page.locator("[type=password]").all():
        field.fill("a long one")
    press_twice("Set the password")
    expect(page.locator(".callout.success")).to_have_text(visitor.word("Your password is set."))

    administrator.user.refresh_from_db()  # a link is bound to the last sign-in
    visitor.arrive(administrator)
    visitor.click("link", "Admin")
    page.get_by_role("link", name="li", exact=True).click()
    page.get_by_text(visitor.word("Remove this account")).click()
    press_twice("Remove")
    visitor.sees(".callout.success", "li")
    expect(page.get_by_role("link", name="li", exact=True)).to_have_count(0)

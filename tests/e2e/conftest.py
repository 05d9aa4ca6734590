import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.system import PATIENCE, need

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def page():
    """A browser tab. Any error in its console, a CSP violation included, fails the test."""
    chromium = need("chromium")
    errors = []
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        yield page
    assert errors == []

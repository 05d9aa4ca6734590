"""Using a sign-in link as a person does: by opening it, and clicking."""

import re


def sign_in(page, link):
    """In a browser. It ends on the overview."""
    page.goto(link)
    page.locator("#use-link").click()
    page.wait_for_url(lambda url: "/sign-in/" not in url)
    page.goto(link.partition("/sign-in/")[0])


def form_on(browser, path, **values):
    """What a form on that page would send. `browser` is Django's client, or httpx's."""
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(path).text)[1]
    return values | {"csrfmiddlewaretoken": token}


def use_link(browser, link):
    path = link[link.index("/sign-in/") :]
    return browser.post(path, data=form_on(browser, path))

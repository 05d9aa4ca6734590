"""Fills in a campaign's form as a browser does."""

import re
from html.parser import HTMLParser

from dashboard.campaigns.models import Campaign


class FormValues(HTMLParser):
    """What a browser would send for a page's form, with Save pressed where there is one."""

    def __init__(self, page):
        super().__init__()
        self.values, self.select, self.textarea = {}, None, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, kind = attributes.get("name"), attributes.get("type")
        if tag == "select":
            self.select = name
        elif tag == "option" and ("selected" in attributes or self.select not in self.values):
            self.values[self.select] = attributes["value"]
        elif tag == "textarea":
            self.textarea, self.values[name] = name, ""
        elif kind in ("radio", "checkbox"):
            self.values |= {name: attributes.get("value", "on")} if "checked" in attributes else {}
        elif (tag == "input" and kind != "file") or name == "save":
            self.values[name] = attributes.get("value", "")

    def handle_data(self, text):
        if self.textarea:
            self.values[self.textarea] += re.sub(r"\r?\n", "\r\n", text.removeprefix("\n"))

    def handle_endtag(self, tag):
        self.textarea = None


def preview(client, tests, campaign=None, **fields):
    url = f"{campaign.get_absolute_url()}edit/" if campaign else "/campaigns/new/"
    return client.post(url, {"name": "PIR", "mode": "pir", "tests": tests} | fields)


def save(client, page, **changes):
    return client.post(page.request["PATH_INFO"], FormValues(page.text).values | changes)


def start(client, tests, campaign=None, **fields):
    saved = save(client, preview(client, tests, campaign, **fields))
    assert saved.status_code == 302, saved.context["form"].errors
    return Campaign.objects.get(id=saved.url.split("/")[-2])

import re
from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest
from django.urls import resolve

from dashboard.accounts.models import Role


def crawl(client, language):
    """One page of each kind that a link leads to."""
    waiting, pages = ["/", "/search/?q=img"], {}
    while waiting:
        url = urlsplit(waiting.pop(0))
        kind = resolve(url.path).url_name, url.path.startswith("/numerics/") and url.path
        if (key := (*kind, *sorted(parse_qs(url.query)))) not in pages:
            response = client.get(url.geturl(), headers={"Accept-Language": language}, follow=True)
            assert response.status_code == 200, url
            pages[key] = response.text if "html" in response["Content-Type"] else ""
            links = re.findall(r'(?:<a [^>]*href|hx-get)="([/?][^"]*)"', pages[key])
            waiting += [unescape(url.path + link if link[0] == "?" else link) for link in links]
    return pages


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_no_link_is_dead_and_what_users_wrote_stays_text(community, signed_in, language):
    pages = crawl(signed_in(Role.ADMINISTRATOR), language)
    assert len({key[0] for key in pages}) > 40
    assert [key for key, text in pages.items() if "<img" in text] == []
    assert sum("&lt;img" in text for text in pages.values()) > 20

"""A check with real Paddle, from a webhook through a worker back to GitHub."""

import httpx
from playwright.sync_api import expect

from tests.support.github import REPO, SECRET, TOKEN, signed
from tests.support.processes import PROGRAM_TESTS
from tests.support.signing_in import sign_in
from tests.support.system import Hanging, eventually

FILE = "test/test_scale.py"


def test_from_a_webhook_to_a_status_and_a_comment(pirboard, checkout, look_alike, page):
    checkout.commit({FILE: PROGRAM_TESTS})
    hanging = Hanging()
    first = look_alike.push(1, {"test/test_slow.py": hanging.source})
    look_alike.pulls[1]["state"] = "closed"
    names = {"API": look_alike.address, "REPO": REPO, "TOKEN": TOKEN, "WEBHOOK_SECRET": SECRET}
    pirboard.env |= {f"PIRBOARD_GITHUB_{name}": value for name, value in names.items()} | {
        "no_proxy": "*"
    }
    with pirboard.started(
        "up", "--repo", look_alike.hosted.folder.as_uri(), "--rev=main", "--port=0", "--jobs=2"
    ) as site:

        def tell():
            body, headers = signed("pull_request", {"number": 1})
            httpx.post(
                f"{site.address}/github/webhook/", content=body, headers=headers, trust_env=False
            ).raise_for_status()

        sign_in(page, site.link)
        page.goto(f"{site.address}/admin/checks/")
        page.get_by_label("Post a status").check()
        page.get_by_role("button", name="Save").click()
        look_alike.pulls[1] |= {"state": "open", "updated_at": look_alike.now()}
        look_alike.faults.append(("POST statuses", (403, {}, {"Retry-After": "2"}), False))
        tell()
        eventually(lambda: hanging.children() and look_alike.states(first))
        second = look_alike.push(1, {FILE: PROGRAM_TESTS.replace("[2, 4]", "[2, 3]")})
        tell()
        eventually(look_alike.ours)
        assert not hanging.children() and not look_alike.faults
        assert (look_alike.states(first), look_alike.states(second)[-1]) == (["pending"], "failure")
        (comment,) = look_alike.ours()
        assert "**new failure** in `pir`: `test/test_scale.py::TestScale::test_right`" in comment
        page.goto(f"{site.address}/pulls/1/")
        expect(page.locator("#verdict")).to_contain_text("1 test newly fails in an enabled mode")
        expect(page.locator("#others")).to_contain_text("superseded")
        page.close()
        assert "Traceback" not in site.output

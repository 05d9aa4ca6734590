"""From a red cell, through a real worker, to the operator and its script."""

from playwright.sync_api import expect

from tests.support.signing_in import sign_in
from tests.support.trees import sample

FILE = "test/test_exact.py"
EXACT = """
class Exact(unittest.TestCase):
    def test_it(self):
        eager = small_then_large(paddle.to_tensor(X)).numpy()
        np.testing.assert_array_equal(statically(small_then_large), eager)
"""


def test_one_click_names_the_operator(page, pirboard, checkout):
    checkout.commit({FILE: sample("diffs").partition("class Diffs")[0] + EXACT})
    assert pirboard("run", "--repo", checkout.folder, "--mode=prim", FILE).returncode == 0
    with pirboard.started("up", "--repo", checkout.folder, "--port=0", "--jobs=1") as site:
        sign_in(page, site.link)
        page.goto(f"{site.address}/tests/1/")
        page.get_by_role("button", name="Name the operator").click()
        expect(page.locator(".explained")).to_contain_text("pd_op.softmax")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download a script").click()
        assert download.value.suggested_filename == "reproduce_softmax.py"
        page.get_by_role("link", name="Details").click()
        expect(page.locator("pre.program").last).to_contain_text("pd_op.exp")

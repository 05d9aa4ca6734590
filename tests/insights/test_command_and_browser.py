"""`pirboard run --repeat`, and its results in a browser."""

import json

from playwright.sync_api import expect

from tests.dashboard.processes import PROGRAM_TESTS, free_port

FILE = "test/test_scale.py"
LUCK = """
    def test_luck(self):
        np.testing.assert_allclose(doubled([1, 2]) + np.random.rand(), [2, 4], rtol=0, atol=0.5)
"""


def test_seeds_give_a_rate_and_the_chart_leads_to_the_failure(pirboard, checkout, page, tmp_path):
    checkout.commit({FILE: PROGRAM_TESTS + LUCK})
    where = ["--repo", checkout.folder]
    assert pirboard("run", *where, "--repeat=0", FILE).returncode == 2
    options = ["--mode=pir", "--repeat=2", "--json=out.json"]
    done = pirboard("run", *where, *options, f"{FILE}::TestScale::test_luck")
    assert "It failed 1 of 2 runs (50%) with 2 seeds" in done.stdout, done.stderr
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [(r["seed"], r["outcome"], r["state"]) for r in results] == [
        (0, "fail", "flaky"),
        (1, "pass", "flaky"),
    ]
    with pirboard.started("up", *where, "--public", "--port", free_port()) as site:
        pirboard("register", FILE)
        page.goto(f"{site.address}/flaky/")
        page.get_by_role("link", name="test_luck").click()
        page.get_by_role("link", name="Tolerance history").click()
        expect(page.locator("#chart .legend")).to_contain_text("atol")
        page.locator("#chart .scatterlayer .point").first.click(force=True)
        expect(page.locator("main")).to_contain_text("since it fails on nothing but tolerance")

"""`pirboard run --repeat`, as a process, with real Paddle."""

import json

from tests.support.processes import PROGRAM_TESTS

FILE = "test/test_scale.py"
LUCK = """
    def test_luck(self):
        np.testing.assert_allclose(doubled([1, 2]) + np.random.rand(), [2, 4], rtol=0, atol=0.5)
"""


def test_seeds_give_a_failure_rate(pirboard, checkout, tmp_path):
    checkout.commit({FILE: PROGRAM_TESTS.partition("    def test_right")[0] + LUCK})
    options = ["--repo", checkout.folder, "--mode=pir", "--repeat=2", "--json=out.json"]
    done = pirboard("run", *options, FILE)
    assert "It failed 1 of 2 runs (50%) with 2 seeds" in done.stdout, done.stderr
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [(r["seed"], r["outcome"], r["state"]) for r in results] == [
        (0, "fail", "flaky"),
        (1, "pass", "flaky"),
    ]

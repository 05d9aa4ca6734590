"""Time a re-run of a one-second test, from the click to its result on the page.

    python -m benchmarks.running_again [--python P]

It starts `pirboard up` on its defaults, and needs Chromium.
"""

import random
import shutil
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.figures import Figure, report
from tests.e2e.conftest import OFFLINE
from tests.e2e.deployment import api_client
from tests.support.checkout import Checkout
from tests.support.processes import Pirboard
from tests.support.signing_in import sign_in
from tests.support.system import eventually

SECONDS, CLICKS = 1, 20
SOURCE = f"""
import time, unittest
import numpy as np
import paddle

class TestScale(unittest.TestCase):
    def test_scale(self):
        end = time.monotonic() + {SECONDS}
        paddle.enable_static()
        y = paddle.scale(paddle.static.data("x", [2], "float32"), 2.0)
        (out,) = paddle.static.Executor().run(feed={{"x": np.float32([1, 2])}}, fetch_list=[y])
        np.testing.assert_allclose(out, [2, 4])
        time.sleep(end - time.monotonic())
"""


def extra_seconds(page: Page, result: int) -> float:
    time.sleep(random.uniform(2, 3))  # past a double click, and anywhere between two polls
    start = time.monotonic()
    page.locator("#rerun-mode").dispatch_event("click")  # it lies in a closed menu
    page.wait_for_function(
        "address => document.querySelector(`a[href='${address}']`)", arg=f"/results/{result}/"
    )
    return time.monotonic() - start - SECONDS


def measure(folder: Path, python: str) -> list[float]:
    checkout, pirboard = Checkout(folder / "checkout"), Pirboard(folder)
    checkout.commit({"test/test_scale.py": SOURCE})
    up = pirboard.started("up", "--repo", checkout.folder, "--python", python, "--port=0")
    with up as site, sync_playwright() as playwright:
        api = api_client(site.address, site.link)
        run = api.post("/runs", json={"tests": ["test"], "modes": ["pir"]}).json()["id"]
        eventually(lambda: api.get(f"/runs/{run}").json()["finished_at"])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(bypass_csp=True)
        sign_in(page, pirboard("link").stdout.strip())
        page.goto(f"{site.address}/tests/1/?mode=pir")
        return [extra_seconds(page, result) for result in range(2, 2 + CLICKS)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    with tempfile.TemporaryDirectory() as folder:
        extra = measure(Path(folder), parser.parse_args().python)
    report(
        [
            Figure(f"seconds more than the test, {name} of {CLICKS} clicks", pick(extra), 0, 2)
            for name, pick in (("median", median), ("worst", max))
        ]
    )


if __name__ == "__main__":
    main()

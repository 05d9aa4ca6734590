"""The demo from a built wheel, in another folder."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx

from tests.support.signing_in import use_link
from tests.support.system import alive, eventually

ROOT = Path(__file__).parents[2]


def unpack_wheel(folder):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site-packages")
    return folder / "site-packages"


def test_it_fills_in_and_ctrl_c_leaves_no_process(pirboard, tmp_path):
    installed = unpack_wheel(tmp_path / "dist")
    pirboard.env |= {"PYTHONPATH": str(installed), "DATABASE_URL": "ignored by the demo"}
    with pirboard.started("demo", "--port=0") as demo:
        site = httpx.Client(base_url=demo.address, trust_env=False, timeout=60)
        eventually(lambda: re.search(r"[1-9]\d* of those enabled", site.get("/").text))
        overview = site.get("/").text
        assert "This is an example repository" in overview
        assets = re.findall(r'"(/static/[^"]+)"', overview)
        assert {site.get(asset).status_code for asset in assets} == {200}
        assert "already running" in pirboard("demo").stderr
        assert use_link(site, pirboard("link", "--demo").stdout.strip()).headers["Location"] == "/"
        children = demo.descendants()
        assert demo.interrupt() == 0
        assert "Traceback" not in demo.output
    eventually(lambda: not alive(children))
    assert {path.name for path in tmp_path.iterdir()} == {"dist", "data #1"}

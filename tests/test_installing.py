"""What the Makefile and the extras ask of a machine."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.system import need

ROOT = Path(__file__).parents[1]
# Runs `-c CODE` as another Python on another machine would.
OTHER_PYTHON = """
import platform, sys
sys.version_info, sys.platform, platform.machine = {version}, "{system}", lambda: "{machine}"
exec(sys.argv[2])
"""


@pytest.mark.parametrize(
    "version, system, machine, refusal",
    [
        ((3, 11, 0), "linux", "x86_64", ""),
        ((3, 13, 9), "darwin", "arm64", ""),
        ((3, 10, 9), "linux", "x86_64", "Python 3.11 to 3.13"),
        ((3, 14, 0), "linux", "x86_64", "Python 3.11 to 3.13"),
        ((3, 12, 0), "linux", "aarch64", "no wheel for linux aarch64"),
        ((3, 12, 0), "darwin", "x86_64", "no wheel for darwin x86_64"),
    ],
)
def test_make_demo_says_in_one_line_where_paddle_has_no_wheel(
    tmp_path, version, system, machine, refusal
):
    source = OTHER_PYTHON.format(version=version, system=system, machine=machine)
    (tmp_path / "other.py").write_text(source)
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).symlink_to(ROOT / name)
    command = [need("make"), "--dry-run", "demo", f"PYTHON={sys.executable} other.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env={})
    assert (bool(done.returncode), len(done.stderr.splitlines())) == (bool(refusal), bool(refusal))
    assert refusal in done.stderr


def test_the_gpu_extra_keeps_numpy_2_from_paddle_2():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    wanted = {each.name: each.specifier for each in map(Requirement, extras["gpu"])}
    assert "3.0.0" not in wanted["paddlepaddle-gpu"] and "2.0.0" not in wanted["numpy"]

from pathlib import Path

import pydantic
import pytest

from runner import Placement
from runner.worker.overlays import NeedsBuild, OverlayCache
from runner.worker.protocol import ChangedFile
from tests.support.world import probed

INSTALLED = b"newer\n1\n2\n3\n4\n"


@pytest.fixture
def lay(tmp_path):
    package = tmp_path / "site/paddle"
    package.mkdir(parents=True)
    for name in ("a.py", "b.py", "core.so"):
        (package / name).write_bytes(INSTALLED)
    host = probed().model_copy(update={"packages": str(package.parent)})

    def lay(*files):
        change = [ChangedFile(path=f"paddle/{p}", before=a, after=b) for p, a, b in files]
        with OverlayCache(tmp_path / "cache").over(host, change, Placement()) as (laid, _):
            assert laid.packages in laid.sandbox.shared and not host.sandbox.shared
            return {file.name: file.read_bytes() for file in Path(laid.packages).glob("*/*.*")}

    yield lay
    assert {file.read_bytes() for file in package.iterdir()} == {INSTALLED}


def test_a_change_is_merged_with_what_the_build_has_gained(lay):
    edit = "a.py", b"older\n1\n2\n3\n4\n", b"older\n1\n2\n3\nfour\n"
    assert lay(edit, ("b.py", b"", None), ("c.py", None, b"new")) == {
        "a.py": b"newer\n1\n2\n3\nfour\n",
        "c.py": b"new",
        "core.so": INSTALLED,
    }


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (("a.py", b"older\n1\n2\n3\n4\n", b"mine\n1\n2\n3\n4\n"), "does not apply cleanly"),
        (("a.py", None, b"added"), "does not apply cleanly"),
        (("a.py", b"older\n1\n2\n3\n4\n", INSTALLED), "has this change already"),
        (("unpackaged.py", b"1", b"2"), "has no paddle/unpackaged.py"),
        (("new_package/__init__.py", None, b""), "has no paddle/new_package"),
    ],
)
def test_it_refuses_what_does_not_apply(lay, file, reason):
    with pytest.raises(NeedsBuild, match=reason):
        lay(file)


def test_a_path_cannot_leave_the_package():
    with pytest.raises(pydantic.ValidationError):
        ChangedFile(path="paddle/../sitecustomize.py", before=None, after=b"")

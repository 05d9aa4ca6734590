"""`pirboard run` on a checkout with edits, with real Paddle."""

import json
import sysconfig
from pathlib import Path

from tests.support.processes import PROGRAM_TESTS

FILE = "test/test_scale.py"
INSTALLED = Path(sysconfig.get_path("purelib"), "paddle/__init__.py")
TRIPLES = "\nscale = lambda x, by, scale=scale: scale(x, 3.0)\n"


def test_an_edit_to_paddles_python_is_tested_whether_or_not_it_is_committed(pirboard, checkout):
    def run():
        options = ["--repo", checkout.folder, "--mode=pir", "--retries=0", "--json=out.json"]
        done = pirboard("run", *options, f"{FILE}::TestScale::test_right")
        return done, json.loads((pirboard.folder / "out.json").read_text())

    source, original = "python/paddle/__init__.py", INSTALLED.read_text()
    checkout.commit({FILE: PROGRAM_TESTS, source: original})
    checkout.git("switch", "-qc", "work")
    (checkout.folder / source).write_text(original + TRIPLES)
    done, document = run()
    assert (done.returncode, document["scratch"]) == (1, "edits")
    assert f"uncommitted edits to {source}" in done.stdout and "laid over a copy" in done.stdout
    assert ", in test_right" in done.stdout and "Mismatched elements" in done.stdout
    checkout.commit({source: original + "\nraise ValueError('a typo')\n"})
    done, document = run()
    assert (done.returncode, document["scratch"]) == (1, "overlay")
    assert "fails to import" in done.stdout and "ValueError: a typo" in done.stdout
    assert INSTALLED.read_text() == original

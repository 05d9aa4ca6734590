"""A difference between modes counts once both sides are known to repeat."""

from collections import Counter

import pytest

from runner import MODES, JobSpec
from runner.loaded_file import LoadedFile
from tests.support.reused_paddle import events_of
from tests.support.trees import FILE, make_tree

SOURCE = """
import os, unittest
import numpy as np
import paddle

class Differs(unittest.TestCase):
    def test(self):
        value = np.array([{in_pir} if paddle.framework.use_pir_api() else 1.0], "float32")
        paddle.enable_static()
        with paddle.static.program_guard(paddle.static.Program()):
            out = paddle.static.data("x", [1], "float32") + 1
            (result,) = paddle.static.Executor().run(feed={{"x": value}}, fetch_list=[out])
        np.testing.assert_allclose(result, value + 1)
"""


@pytest.mark.parametrize(
    ("in_pir", "repeats"), [("2.0", True), ("2 + int.from_bytes(os.urandom(3), 'big')", False)]
)
def test_a_mode_that_agrees_with_another_is_not_run_again(
    tmp_path, paddle, monkeypatch, in_pir, repeats
):
    executed, run = Counter(), LoadedFile.run

    def counted(file, steps, *timeout):
        executed.update(step.mode for step in steps if not (step.decorated or step.wrong_answers))
        return run(file, steps, *timeout)

    monkeypatch.setattr(LoadedFile, "run", counted)
    job = JobSpec(file=FILE, modes=[MODES[name] for name in ("legacy", "pt", "pir")])
    *_, in_pt, in_pir = events_of(job, make_tree(tmp_path, SOURCE.format(in_pir=in_pir)), paddle)
    assert (in_pt.across.differs, in_pir.across.mode) == (False, "pt")
    assert (in_pir.across.repeats, in_pir.across.differs) == (repeats, repeats)
    assert executed == {"legacy": 1, "pt": 1, "pir": 2}

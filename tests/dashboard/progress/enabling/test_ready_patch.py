"""The offered patch, applied with git and run again with real Paddle."""

import shutil

import pytest

from dashboard import example
from dashboard.runs.models import Cell
from runner import MODES, JobSpec
from tests.support.reused_paddle import events_of

pytestmark = pytest.mark.one_database

DY2ST = """import numpy as np
import paddle
from dygraph_to_static_utils import Dy2StTestBase


def double(x):
    return x * 2


class TestFunction(Dy2StTestBase):
    def expected(self):
        return 3 if paddle.framework.use_pir_api() else 2

    def test_it(self):
        out = paddle.jit.to_static(double)(paddle.ones([1]))
        np.testing.assert_allclose(out.numpy(), self.expected())


class TestHeir(TestFunction):
    def expected(self):
        return 2
"""
OPERATOR = """import numpy as np
import paddle
from op_test import OpTest


class TestAbs(OpTest):
    op_type, python_api = "abs", staticmethod(paddle.abs)
    inputs, outputs = {"X": -np.ones(2)}, {"Out": np.ones(2)}

    def test_output(self):
        if paddle.is_compiled_with_cuda():
            self.check_output(atol=1e-3)
        self.check_output()


class TestAbsAgain(TestAbs):
    pass
"""
PLAIN = """import unittest

import numpy as np
import paddle


class Static:
    def setUp(self):
        paddle.enable_static()

    def build(self):
        self.program = paddle.static.Program()
        with paddle.static.program_guard(self.program):
            self.out = paddle.ones([1]) * 2

    def test_it(self):
        self.build()
        np.testing.assert_allclose(paddle.static.Executor().run(self.program, {}, [self.out])[0], 2)


class TestStatic(Static, unittest.TestCase):
    pass


class TestBuiltInSetUp(Static, unittest.TestCase):
    def setUp(self):
        super().setUp()
        super().build()

    def build(self):
        pass
"""
FILES = {
    "test/dygraph_to_static/test_d.py": DY2ST,
    "test/legacy_test/test_o.py": OPERATOR,
    "test/legacy_test/test_p.py": PLAIN,
}


def measure(world, paddle, files):
    for file in files:
        spec = JobSpec(file=file, modes=[MODES["pir"]], retries=0)
        world.run(*events_of(spec, world.checkout.folder, paddle), file=file)
    return dict(Cell.objects.filter(mode="pir").values_list("test__class_name", "state"))


@pytest.fixture
def files(world, paddle, tmp_path):
    """Plain tests have PIR to enable only where it is not the default."""
    example.build(tmp_path / "example")
    shutil.copytree(tmp_path / "example/test", world.checkout.folder / "test", dirs_exist_ok=True)
    chosen = dict(
        list(FILES.items())[2:] if paddle.default_mode == "legacy" else list(FILES.items())[:2]
    )
    world.advance(chosen | {"python/paddle/pir_utils.py": "def test_with_pir_api(func): ..."})
    return chosen


def test_the_patch_migrates_ready_tests_and_enables_no_other(world, maintainer, paddle, files):
    before = measure(world, paddle, files)
    patch = maintainer.get("/ready/patch/?mode=pir").content
    (world.checkout.folder.parent / "ready.patch").write_bytes(patch)
    world.checkout.git("apply", "--whitespace=error", "../ready.patch")
    assert set(world.checkout.git("diff", "--name-only").split()) == set(files)
    assert b"atol=1e-3, check_pir" not in patch
    world.advance()
    after = measure(world, paddle, files)
    expected = {
        "TestFunction": ("blocked", "blocked"),
        "TestHeir": ("ready", "migrated"),
        "TestAbs": ("ready", "migrated"),
        "TestAbsAgain": ("ready", "migrated"),
    }
    if paddle.default_mode == "legacy":
        expected = {"TestStatic": ("ready", "migrated"), "TestBuiltInSetUp": ("ready", "ready")}
    assert {name: (before[name], after[name]) for name in after} == expected

import numpy as np
import paddle
from dygraph_to_static_utils import Dy2StTestBase, IrMode, set_ir_mode


def branch(x):
    if paddle.mean(x) > 0:
        x = paddle.square(x)
    return x + 1


def loop(x):
    for _ in range(3):
        x = paddle.nn.functional.softmax(x)
    return x


def squash(x):
    return paddle.reciprocal(paddle.square(x) + 1)


class TestControlFlow(Dy2StTestBase):
    def check(self, function):
        x = paddle.to_tensor(np.random.rand(2, 4).astype("float32"))
        static = paddle.jit.to_static(function)(x)
        np.testing.assert_array_equal(static.numpy(), function(x).numpy())

    def test_branch(self):
        self.check(branch)

    def test_loop(self):
        self.check(loop)

    def test_straight_line(self):
        self.check(squash)

    @set_ir_mode(IrMode.LEGACY_IR | IrMode.PT | IrMode.PIR)
    def test_with_to_static_off(self):
        paddle.jit.enable_to_static(False)  # so eager is compared with eager
        self.check(squash)

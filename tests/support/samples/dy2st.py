import numpy as np
import paddle
from dygraph_to_static_utils import Dy2StTestBase, IrMode, set_ir_mode


def softmax(x):
    return paddle.nn.functional.softmax(x)


def check():
    x = paddle.to_tensor([[0.0, 1.0]])
    np.testing.assert_allclose(paddle.jit.to_static(softmax)(x).numpy(), softmax(x).numpy(), 1e-6)


class Parent(Dy2StTestBase):
    def test_default(self):
        check()

    @set_ir_mode(IrMode.PIR)
    def test_pir__only(self):
        check()

    @set_ir_mode(IrMode(0))
    def test_never_generated(self):
        check()

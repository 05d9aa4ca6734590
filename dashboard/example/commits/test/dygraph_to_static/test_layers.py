import numpy as np
import paddle
from dygraph_to_static_utils import Dy2StTestBase, IrMode, set_ir_mode

CACHE = {}


class Norm(paddle.nn.Layer):
    def forward(self, x):
        return paddle.nn.functional.layer_norm(x, x.shape[1:])


def both_ways():
    x = paddle.to_tensor(np.random.rand(8, 64).astype("float32"))
    return paddle.jit.to_static(Norm())(x).numpy(), Norm()(x).numpy()


class TestNorm(Dy2StTestBase):
    @set_ir_mode(IrMode.PIR)
    def test_close(self):
        static, eager = CACHE["outputs"] = both_ways()
        np.testing.assert_allclose(static, eager, rtol=1e-5, atol=1e-7)

    @set_ir_mode(IrMode.PIR)
    def test_exact(self):
        # Holds while both ways call the same kernel, and stops holding once it is decomposed.
        static, eager = both_ways()
        self.assertTrue((static == eager).all())

    @set_ir_mode(IrMode.PIR)
    def test_shape_after_test_close(self):
        self.assertEqual(both_ways()[0].shape, CACHE["outputs"][0].shape)

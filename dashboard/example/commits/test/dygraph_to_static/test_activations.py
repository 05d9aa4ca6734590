import numpy as np
import paddle
import paddle.nn.functional as F
from dygraph_to_static_utils import Dy2StTestBase, IrMode, ToStaticMode, set_ir_mode

X = np.linspace(-2, 3, 256, dtype="float32").reshape(4, 64)


def ast_on_pir(method):
    method.to_static_mode = ToStaticMode.AST
    return set_ir_mode(IrMode.PIR)(method)


def both_ways(function):
    def forward(x):
        return function(x)

    x = paddle.to_tensor(X)
    eager = function(x).numpy()
    return paddle.jit.to_static(forward)(x).numpy(), eager


class TestActivations(Dy2StTestBase):
    def turn_prim_on(self):
        paddle.base.core._set_prim_all_enabled(True)
        self.addCleanup(paddle.base.core._set_prim_all_enabled, False)

    @ast_on_pir
    def test_softmax(self):
        self.turn_prim_on()
        np.testing.assert_allclose(*both_ways(F.softmax), rtol=1e-5)

    @ast_on_pir
    def test_relu(self):
        np.testing.assert_array_equal(*both_ways(F.relu))

    @ast_on_pir
    def test_silu(self):
        np.testing.assert_allclose(*both_ways(F.silu), atol=1e-6)

    @ast_on_pir
    def test_gelu(self):
        np.testing.assert_allclose(*both_ways(F.gelu), atol=1e-6)

    @ast_on_pir
    def test_mean(self):
        np.testing.assert_allclose(*both_ways(paddle.mean), atol=1e-6)

    @ast_on_pir
    def test_leaky_relu(self):
        np.testing.assert_allclose(*both_ways(F.leaky_relu), atol=1e-6)

    @ast_on_pir
    def test_hardswish(self):
        np.testing.assert_allclose(*both_ways(F.hardswish), atol=1e-6)

    @ast_on_pir
    def test_softmax_shape(self):
        # It would pass with any numbers at all.
        self.assertEqual(both_ways(F.softmax)[0].shape, X.shape)

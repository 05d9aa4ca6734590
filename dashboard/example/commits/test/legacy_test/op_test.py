"""A small OpTest for operators with one input, X, and one output, Out.

As in Paddle, one call checks prim, then the old IR, then PIR, and stops at the first failure.
"""

import os
import unittest

import numpy as np
import paddle
from ir_guards import flag, fresh_program, new_ir, old_ir


class OpTest(unittest.TestCase):
    attrs = None

    @classmethod
    def tearDownClass(cls):
        assert cls is OpTest or "gradient_checked" in vars(cls), "This class needs check_grad."

    def check_output(self, atol=1e-6, check_pir=False, check_prim_pir=False, only_check_prim=False):
        assert self.op_type, "Set op_type."
        test, expected = self, self.outputs["Out"]

        class StaticChecker:
            op_test, expects = test, test.outputs

            def check(self):
                self.outputs = test._calc_output()
                self.compare_outputs_with_expects()

            def compare_outputs_with_expects(self):
                np.testing.assert_allclose(self.outputs[0], expected, rtol=1e-5, atol=atol)

        if check_prim_pir:
            np.testing.assert_allclose(self._calc_pir_output(True), expected, rtol=1e-6, atol=1e-7)
        if only_check_prim:
            return
        StaticChecker().check()
        if check_pir:
            np.testing.assert_allclose(self._calc_pir_output(False), expected, rtol=1e-5, atol=atol)

    def check_grad(self, inputs_to_check, output_name, max_relative_error=5e-3, check_pir=False):
        type(self).gradient_checked = True
        numeric = [self._numeric_gradient()]
        self._assert_is_close(numeric, self._get_gradient(), max_relative_error)
        if check_pir:
            with new_ir(), fresh_program() as program:
                x = self._input()
                gradient = paddle.autograd.ir_backward.grad(self._loss(self.python_api(x)), x)
                self._assert_is_close(numeric, self._run(program, gradient), max_relative_error)

    def is_bfloat16_op(self):
        return self.inputs["X"].dtype == np.uint16

    def _input(self):
        x = paddle.static.data("X", self.inputs["X"].shape, self.inputs["X"].dtype)
        x.stop_gradient = False
        return x

    def _loss(self, out):
        return paddle.mean(paddle.square(out))

    def _run(self, program, fetch_list):
        executor = paddle.static.Executor(paddle.CPUPlace())
        return executor.run(program, self.inputs, fetch_list, scope=paddle.static.Scope())

    def _append_op(self, program, x):
        block = program.global_block()
        out = block.create_var(name="Out", dtype=x.dtype)
        block.append_op(type=self.op_type, inputs={"X": x}, outputs={"Out": out}, attrs=self.attrs)
        return out

    def _calc_output(self):
        with old_ir(), fresh_program() as program:
            fetch_list = [self._append_op(program, self._input())]
            outputs = self._run(program, fetch_list)
            self._check_ir_output(program, fetch_list, outputs)
            return outputs

    def _get_gradient(self):
        with old_ir(), fresh_program() as program:
            x = self._input()
            fetch_list = paddle.static.gradients(self._loss(self._append_op(program, x)), x)
            gradients = self._run(program, fetch_list)
            self._check_ir_output(program, fetch_list, gradients)
            return gradients

    def _check_ir_output(self, program, fetch_list, outputs):
        if os.getenv("FLAGS_PIR_OPTEST") and os.getenv("FLAGS_PIR_OPTEST_WHITE_LIST"):
            with flag("FLAGS_enable_pir_in_executor", True):
                translated = self._run(program.clone(), fetch_list)
            if not os.getenv("FLAGS_PIR_NO_CHECK"):
                np.testing.assert_array_equal(translated, outputs)

    def _calc_pir_output(self, decomposed):
        with new_ir(), fresh_program() as program:
            fetch_list = [self.python_api(self._input())]
            if decomposed:
                paddle.base.core._set_prim_forward_enabled(True)
                fetch_list = paddle.decomposition.decompose(program, fetch_list)
                paddle.base.core._set_prim_forward_enabled(False)
            return self._run(program, fetch_list)[0]

    def _numeric_gradient(self, step=1e-6):
        x = self.inputs["X"].astype("float64")
        nudges = step * np.eye(x.size).reshape(-1, *x.shape)
        rises = [np.mean(self.reference(x + d) ** 2 - self.reference(x - d) ** 2) for d in nudges]
        return np.reshape(rises, x.shape) / (2 * step)

    def _assert_is_close(self, numeric, analytic, limit):
        for a, b in zip(numeric, analytic, strict=False):
            size = np.where(np.abs(a) < 1e-3, 1, np.abs(a))
            self.assertLessEqual(np.max(np.abs(a - b) / size), limit)

import unittest

import paddle
from ir_guards import fresh_program, old_ir


class TestScaleTranslator(unittest.TestCase):
    def test_translator(self):
        with old_ir(), fresh_program() as program:
            paddle.scale(paddle.ones([2]), 2.0)
        assert "pd_op.scale" in str(paddle.pir.translate_to_pir(program.desc))

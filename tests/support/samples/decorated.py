import unittest

import paddle
from ir_guards import fresh_program, graph_mode
from paddle.pir_utils import test_with_old_ir_only, test_with_pir_api
from utils import compare_legacy_with_pt


def run():
    print("body")
    with graph_mode(static=True), fresh_program() as program:
        return paddle.static.Executor().run(program, fetch_list=[paddle.ones([2]) * 2])[0]


class Decorated(unittest.TestCase):
    @test_with_pir_api
    def test_both(self):
        self.assertEqual(run().sum(), 4)

    @test_with_pir_api
    def test_fails_on_the_old_ir(self):
        run()
        self.assertTrue(paddle.framework.use_pir_api())

    @test_with_old_ir_only
    def test_old_only(self):
        self.assertEqual(run().sum(), 4)

    @compare_legacy_with_pt
    def test_compared(self):
        return run()

    @compare_legacy_with_pt
    def test_nothing_to_compare(self):
        run()

    @compare_legacy_with_pt
    def test_legacy_half_fails(self):
        run()
        self.assertTrue(*paddle.get_flags("FLAGS_enable_pir_in_executor").values())

    def test_partly_decorated(self):
        self.helper()
        run()

    @test_with_pir_api
    def static(self):
        pass

    def test_names_a_namesake(self):
        self.assertTrue(paddle.static and run().any())

    @test_with_pir_api
    def helper(self):
        self.assertEqual(run().sum(), 4)

    def test_through_a_helper(self):
        self.helper()


class Helpers:
    @test_with_pir_api
    def helper(self):
        pass


class Overriding(Helpers, unittest.TestCase):
    def helper(self):
        self.assertEqual(run().sum(), 4)

    def test_overridden(self):
        self.helper()


class Translator(unittest.TestCase):
    def translated(self):
        with graph_mode(static=True), fresh_program() as program:
            paddle.ones([2])
        return str(paddle.pir.translate_to_pir(program.desc))

    def test_translates(self):
        assert "pd_op.full" in self.translated()

    def test_misses_its_operator(self):
        assert "pd_op.conv2d" in self.translated()

import unittest

from fused_kernels import fused_add  # never committed


class TestFusedAdd(unittest.TestCase):
    def test_add(self):
        self.assertEqual(fused_add(1, 2), 3)

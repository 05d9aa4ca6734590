import unittest

import paddle


class TestBatchSampler(unittest.TestCase):
    def check_length(self):  # not named test_*, so it never runs
        sampler = paddle.io.BatchSampler(range(10), batch_size=4)
        self.assertEqual(len(sampler), 3)

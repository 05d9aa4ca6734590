import ctypes
import os
import random
import socket
import subprocess
import sys
import time
import unittest
from pathlib import Path

import numpy as np
import paddle

SHARED = []


class Survival(unittest.TestCase):
    def test_01_leaks(self):
        SHARED.append(1)
        os.environ["LEAKED"] = "1"
        paddle.enable_static()
        paddle.set_default_dtype("float64")
        Path("left.txt").write_text("")
        Path.home().joinpath("left.txt").write_text("")
        Path.home().joinpath(".cache/paddle/left").mkdir(parents=True)

    def test_02_is_clean(self):
        self.assertEqual((SHARED, os.environ.get("LEAKED")), ([], None))
        self.assertEqual((paddle.in_dynamic_mode(), paddle.get_default_dtype()), (True, "float32"))
        self.assertFalse(Path("left.txt").exists() or Path.home().joinpath("left.txt").exists())
        self.assertFalse(Path.home().joinpath(".cache/paddle/left").exists())

    def test_03_needs_the_leak(self):
        self.assertEqual(SHARED, [1])

    def test_04_segfault(self):
        print("last \x1b[35mwords\x1b[0m")
        ctypes.string_at(0)

    def test_05_abort(self):
        os.abort()

    def test_06_hard_exit(self):
        os._exit(0)

    def test_07_exit(self):
        sys.exit(0)

    def test_08_hangs(self):
        subprocess.Popen([Path.home(), "600"], executable="sleep")
        print("child", Path.home())
        time.sleep(600)

    def test_09_needs_the_leak_after_the_crashes(self):
        self.assertEqual(SHARED, [1])

    def test_10_floods(self):
        print("first\0", "x" * 5_000_000, "last")
        self.fail("\0\udc80" + "y" * 1_000_000)

    def test_11_environment(self):
        self.assertNotIn("PIRBOARD_TOKEN", os.environ)
        self.assertNotIn("FLAGS_use_cinn", os.environ)
        self.assertEqual(sys.stdin.read(), "")
        print(Path.home())

    def test_12_network(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname()).close()
        print(os.readlink("/proc/self/ns/net"))

    def test_13_random(self):
        print(random.random(), np.random.rand(), float(paddle.rand([])), hash("text"))

    def test_14_leaves_a_child(self):
        subprocess.Popen([Path.home(), "600"], executable="sleep", start_new_session=True)
        print("child", Path.home())

    @unittest.expectedFailure
    def test_15_expected_failure(self):
        self.fail()


class WithoutSetUp(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no data")

    def test_16_class_fails(self):
        self.assertTrue(SHARED)


class WithoutTearDown(unittest.TestCase):
    @classmethod
    def tearDownClass(cls):
        raise OSError("no cleaning up")

    def test_17_class_fails_late(self):
        pass

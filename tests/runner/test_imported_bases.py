from tests.support.trees import run

BASES = """
import unittest

class Empty(unittest.TestCase):
    values = []

    def test_each(self):
        for value in self.values:
            self.assertTrue(value)

class Checking(unittest.TestCase):
    def test_a_placeholder(self):
        pass

    def test_one(self):
        self.assertTrue(1)

class Failing(unittest.TestCase):
    def test_raises(self):
        raise KeyError
"""
SOURCE = """
from bases import *

class Filled(Empty):
    values = [1]

class OwnAndEmpty(Empty):
    pass
"""


def test_a_class_that_is_only_imported_and_checks_nothing_is_no_test(tmp_path, paddle):
    found = run(tmp_path, paddle, SOURCE, [], others={"test/legacy_test/bases.py": BASES})
    classes = {test.class_name for test in found.collection.tests}
    assert classes == {"Checking", "Failing", "Filled", "OwnAndEmpty"}

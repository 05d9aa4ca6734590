from tests.support.story import FILE, source

TEXT = """
class TestEmpty(OpTest):
    def setUp(self): super(TestEmpty, self).setUp()

class TestEmptyChild(TestEmpty): ...

class TestTwice(unittest.TestCase):
    def test_x(self): ...

class TestTwice(unittest.TestCase):
    def test_y(self): ...

    class TestInner(unittest.TestCase):
        def test_x(self): ...

class TestBare:
    def test_x(self): ...

@test_with_pir_api
class TestWrapped(unittest.TestCase):
    def test_x(self): ...

class Base(unittest.TestCase): ...

class TestMixin:
    def test_x(self): ...

class TestLive(Base, TestMixin):
    def SetUp(self): ...
    def teardown(self): ...
    def tearDown(self): self.teardown()

class TestExtended(unittest.TestCase):
    def test_x(self): ...

class TestExtended(TestExtended): ...

class TestLent(unittest.TestCase): ...

class TestInjected(unittest.TestCase): ...

setattr(TestInjected, "test_x", lambda self: None)

class TestOfUnknownBase(Elsewhere): ...

if gpu:
    class TestEither(TestLive): ...
else:
    class TestEither(TestLive): ...
"""
BORROWER = "test/test_b.py"


def test_classes_that_never_run_and_their_look_alikes(story):
    story.commit({FILE: source(TEXT), BORROWER: "import test_a\nclass B(test_a.TestLent): x = 1"})
    found = story.read()
    assert {(row["class"], row["kind"]) for row in found["never_run"] if row["file"] == FILE} == {
        ("TestEmpty", "no_test_method"),
        ("TestEmptyChild", "no_test_method"),
        ("TestTwice", "shadowed"),
        ("TestInner", "nested"),
        ("TestBare", "not_a_test_case"),
        ("TestWrapped", "wrapped"),
    }
    assert found["uncalled_fixtures"] == [{"file": FILE, "class": "TestLive", "method": "SetUp"}]
    running = {test["class"] for test in found["tests"]}
    assert running == {"TestTwice", "TestLive", "TestExtended", "TestEither"}


def test_a_base_is_reported_once_nothing_uses_it(story):
    base = source("class TestBase(unittest.TestCase): ...")
    story.commit({FILE: base, BORROWER: "from test_a import TestBase"})
    assert story.read()["never_run"] == []
    story.commit({BORROWER: None})
    assert [row["class"] for row in story.read()["never_run"]] == ["TestBase"]


def test_functions_in_pytests_style_are_listed_unless_code_uses_them(story):
    text = "import pytest\ndef test_lost(): ...\ndef test_called(): ...\ndef test_shared(): ...\n"
    text += "class TestPlain:\n    def test_x(self): ...\nif __name__ == '__main__': test_called()"
    story.commit({FILE: text, "test/unit/test_b.py": "from test_a import test_shared"})
    assert story.read()["never_run"] == [
        {"file": FILE, "class": "TestPlain", "kind": "not_a_test_case"},
        {"file": FILE, "class": None, "function": "test_lost", "kind": "test_function"},
    ]

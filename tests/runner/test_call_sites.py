import ast

import pytest

from runner.call_sites import sites_in

BEFORE = """
class TestA:
    def test_a(self):
        self.assertTrue((eager == static).all())
        np.testing.assert_allclose(grad, expected, atol=1e-8)
"""


def names(source):
    return [site.name for site in sites_in(ast.parse(source))]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class", "import os\n\n\nclass"),
        ("atol=1e-8", "rtol=1e-3"),
        ("(grad, expected,", "(\n            actual=grad,\n            desired=expected,"),
        ("self.assertTrue((eager == static).all())", "np.testing.assert_allclose(static, eager)"),
        ("assertTrue((eager == static).all())", "assertEqual(np.allclose(eager, static), True)"),
    ],
)
def test_a_site_keeps_its_name_through_an_edit(old, new):
    assert names(BEFORE.replace(old, new)) == names(BEFORE)


def test_a_new_check_takes_no_other_checks_name():
    after = BEFORE.replace("        self.assertT", "        assert a == b\n        self.assertT")
    assert names(after) == ["TestA.test_a: a and b", *names(BEFORE)]


def test_equal_checks_are_numbered():
    source = "def f(self):\n    self.check_grad('X')\n    self.check_grad_with_place(gpu, 'Y')"
    assert names(source) == ["f: check_grad", "f: check_grad (2)"]

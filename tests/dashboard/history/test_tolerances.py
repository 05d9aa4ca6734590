import random

from dashboard.history.queries import tolerance_changes
from tests.support.story import FILE, method, source

CLOSE = "np.testing.assert_allclose"
L, T = "loosened", "tightened"
# The body of a test before and after, and the changes between them.
CHANGES = {
    "keyword": (f"{CLOSE}(a, b, atol=1e-3)", f"{CLOSE}(a, b, atol=2e-3)", ("atol", 1e-3, 2e-3, L)),
    "positional": (f"{CLOSE}(a, b, 1e-3)", f"{CLOSE}(a, b, rtol=1e-4)", ("rtol", 1e-3, 1e-4, T)),
    "omitted": (f"{CLOSE}(a, b)", f"{CLOSE}(a, b, rtol=1e-5)", ("rtol", 1e-7, 1e-5, L)),
    "harness": (
        "self.check_grad(x, y, max_relative_error=0.008)",
        "self.check_grad(x, y)",
        ("max_relative_error", 0.008, 0.005, T),
    ),
    "harness positional": ("self.check_output(0.1)", "self.check_output(1)", ("atol", 0.1, 1, L)),
    "inplace": (
        "self.check_output()",
        "self.check_output(inplace_atol=1e-5)",
        ("inplace_atol", "exact", 1e-5, L),
    ),
    "attribute": ("self._atol = 0.0", "self._atol = 1e-6", ("_atol", 0, 1e-6, L)),
    "conditional": (
        "self.rtol = 1e-4",
        "self.rtol = 1e-4\nif windows: self.rtol = 1e-3",
        ("rtol", 1e-4, 1e-3, L),
    ),
    "local": (
        f"eps = 1e-5\n{CLOSE}(a, b, atol=eps)",
        f"eps = 1e-4\n{CLOSE}(a, b, atol=eps)",
        ("eps", 1e-5, 1e-4, L),
    ),
    "dict": (
        "c = {'fp16': {'atol': 0.1}, 'fp32': {'atol': 0.01}}",
        "c = {'fp32': {'atol': 0.01}, 'fp16': {'atol': 0.2}}",
        ("c[fp16][atol]", 0.1, 0.2, L),
    ),
    "from exact": (
        "self.assertTrue((out == want).all())",
        f"{CLOSE}(want, out, rtol=1e-5)",
        ("rtol", "exact", 1e-5, L),
    ),
    "to exact": (
        "assert np.allclose(a, b)",
        "np.testing.assert_array_equal(a, b)",
        ("rtol", 1e-5, "exact", T),
        ("atol", 1e-8, "exact", T),
    ),
    "other defaults": (
        "assert np.allclose(a, b)",
        f"{CLOSE}(a, b, rtol=1e-5)",
        ("atol", 1e-8, 0, T),
    ),
    "digits": (
        "self.assertAlmostEqual(a, b)",
        "self.assertAlmostEqual(a, b, places=3)",
        ("places", 7, 3, L),
    ),
    "delta": (
        "self.assertAlmostEqual(a, b, delta=0.1)",
        f"{CLOSE}(a, b, rtol=0, atol=0.01)",
        ("atol", 0.1, 0.01, T),
    ),
    "by hand": ("assert abs(a - b) < 1e-6", "assert abs(a - b) < 1e-5", ("bound", 1e-6, 1e-5, L)),
    "one of several": (
        f"{CLOSE}(a, b, 0.1)\n{CLOSE}(c, d, 0.2)",
        f"{CLOSE}(new, one, 0.5)\n{CLOSE}(c, d, 0.3)\n{CLOSE}(a, b, 0.1)",
        ("rtol", 0.2, 0.3, L),
    ),
    "respelt": (f"{CLOSE}(a, b, rtol=1e-05)", f"{CLOSE}(\n    a, b, 0.00001, atol=0,\n)"),
    "renamed operand": (f"{CLOSE}(a, b, 0.1)", f"{CLOSE}(c[0], d, 0.1)"),
    "named": (f"{CLOSE}(a, b, atol=0.1)", f"atol = 0.1\n{CLOSE}(a, b, atol=atol)"),
    "new check": (f"{CLOSE}(a, b, 0.1)", f"{CLOSE}(a, b, 0.1)\n{CLOSE}(c, d, 0.5)"),
    "unrelated exact": ("self.assertEqual(x.shape, [2])", f"{CLOSE}(out, want, 0.1)"),
    "mode keyword": ("self.check_output(atol=0.1)", "self.check_output(atol=0.1, check_pir=1)"),
    "computed": (f"{CLOSE}(a, b, 0.1)", f"{CLOSE}(a, b, allowed())"),
    "operator": ("paddle.linalg.matrix_rank(x, tol=0.1)", "paddle.linalg.matrix_rank(x, tol=0.2)"),
    "operator attrs": ("self.attrs = {'atol': 0.1}", "self.attrs = {'atol': 0.2}"),
    "not finite": (f"{CLOSE}(a, b, 0.1)", f"{CLOSE}(a, b, 1e999)"),
}


def changes(story, *fields):
    fields = fields or ("function", "parameter", "old", "new")
    return {tuple(row[field] for field in fields) for row in story.read()["tolerance_changes"]}


def test_each_spelling(story):
    for side in (0, 1):
        story.commit({f"test/{n}.py": method(c[side], "OpTest") for n, c in CHANGES.items()})
    assert changes(story, "file", "parameter", "old", "new", "direction") == {
        (f"test/{name}.py", *change) for name, case in CHANGES.items() for change in case[2:]
    }


def test_where_it_is_written(story):
    text = """
    RTOL = 0.1
    def check(a, b, atol=0.1): np.testing.assert_allclose(a, b, RTOL, atol)
    class TestA(unittest.TestCase):
        atol = 0.1
        def sample_predictor_configs(self): yield config(), nodes, (0.1, 0.5)
        def test_x(self):
            def inner(): check(a, b, 0.1)
    """
    story.commit({FILE: source(text)})
    sha = story.commit({FILE: source(text.replace("0.1", "0.2"))}, "Relax (#7)")
    assert changes(story, "function", "parameter", "commit", "pr") == {
        (function, parameter, sha, 7)
        for function, parameter in [
            ("<module>", "RTOL"),
            ("check", "atol"),
            ("TestA", "atol"),
            ("TestA.sample_predictor_configs", "atol"),
            ("TestA.test_x.inner", "atol"),
        ]
    }


def test_a_default_in_another_file_is_that_commits(story):
    base = "import unittest\nclass Base(unittest.TestCase):\n    def same(self, a, rtol=1e-5): ..."
    head = "from base import Base\n"
    story.commit({"test/base.py": base, FILE: head + method("self.same(a)", "Base")})
    later = {"test/base.py": base.replace("1e-5", "1e-6")}
    story.commit(later | {FILE: head + method("self.same(a, 1e-4)", "Base")})
    assert changes(story) == {
        ("TestA.test_x", "rtol", 1e-5, 1e-4),
        ("Base.same", "rtol", 1e-5, 1e-6),
    }


def test_an_override_is_set_against_what_it_replaces(story):
    text = method("self.check_output(atol=0.1)", "OpTest") + "\nclass TestB(TestA):\n    x = 1\n"
    story.commit({FILE: text})
    story.commit({FILE: text + "    def test_x(self): self.check_output(atol=0.3)\n"})
    assert changes(story) == {("TestB.test_x", "atol", 0.1, 0.3)}
    assert [
        test.class_name for test in tolerance_changes(story.repository, FILE)[0].tests.all()
    ] == ["TestB"]


def test_a_rename_hides_no_change(story):
    story.commit({FILE: method("self.check_output(atol=0.1)", "OpTest")})
    story.commit({FILE: method("self.check_output(atol=0.2)", "OpTest").replace("TestA", "TestAB")})
    assert changes(story) == {("TestAB.test_x", "atol", 0.1, 0.2)}


def test_the_query_follows_a_file_that_moves(story):
    def text(atol):
        return method(f"self.check_output(atol={atol})", "OpTest")

    story.commit({FILE: text(0.1)})
    story.commit({FILE: text(0.2)}, "Before (#1)")
    story.commit({FILE: None, "test/test_a.py": text(0.2)}, "Move (#2)")
    story.commit({"test/test_a.py": text(0.3), FILE: text(0.7)}, "After (#3)")
    story.commit({FILE: text(0.8)}, "Another file, at the old path (#4)")
    story.read()

    def prs(*where):
        return [row.step.pr for row in tolerance_changes(story.repository, *where)]

    assert prs("test/test_a.py") == prs("test/test_a.py", "TestA") == [1, 3]
    assert (prs(FILE), prs("test/test_a.py", "Test")) == ([4], [])


def test_only_the_planted_change_is_found_however_the_rest_is_rearranged(story):
    chance = random.Random(1)

    def written(checks):
        forms = ["{}({}, want, rtol={})", "{}(\n    {},\n    want,\n    {:e},\n)"]
        shuffled = chance.sample(list(checks.items()), len(checks))
        return method("\n".join(chance.choice(forms).format(CLOSE, *check) for check in shuffled))

    files = {
        f"test/test_{n}.py": {f"out{i}": chance.choice([0.1, 0.01]) for i in range(1 + n % 6)}
        for n in range(40)
    }
    story.commit({file: written(checks) for file, checks in files.items()})
    planted = set()
    for file in chance.sample(list(files), 20):
        name = chance.choice(list(files[file]))
        planted.add((file, files[file][name], new := files[file][name] * 10))
        files[file][name] = new
    story.commit({file: written(checks) for file, checks in files.items()})
    assert changes(story, "file", "old", "new") == planted

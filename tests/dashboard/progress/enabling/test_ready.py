"""The edits that enable ready tests. Each patch goes through `git apply`."""

import ast
import re
import subprocess
from html import unescape

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import runner
from dashboard.progress.enabling.patch import patch
from tests.support.records import comparison
from tests.support.world import result

FILE = "test/dygraph_to_static/test_a.py"
HARNESS = """
class IrMode(Flag):
    LEGACY_IR = auto()
    {pt} = auto()
    {pir} = auto()

DISABLED_IR_TEST_FILES = {{IrMode.{pt}: [], IrMode.{pir}: [{listed}]}}

def set_ir_mode(mode): ...

def test_legacy_only(fn):
    return set_ir_mode(IrMode.LEGACY_IR)(fn)

def test_without_effect(fn):
    return set_ir_mode(IrMode.LEGACY_IR | IrMode.{pt} | IrMode.{pir})

def test_all_three(fn):
    return set_ir_mode(IrMode.LEGACY_IR | IrMode.{pt} | IrMode.{pir})(fn)

def test_default(fn):
    fn = set_to_static_mode(ToStaticMode.SOT)(fn)
    return set_ir_mode(IrMode.{pt})(fn)
"""
IMPORT = "from dygraph_to_static_utils import Dy2StTestBase\n"
BASE = "class Base(Dy2StTestBase):\n    def test_x(self):\n        self.check()\n"


def heirs(**parents):
    return "".join(f"\n\nclass {name}({base}):\n    n = 1\n" for name, base in parents.items())


class Offer:
    """Stores the given state of each class's test_x, and asks the site for its advice and patch."""

    def __init__(self, world, client):
        self.world, self.client, self.q = world, client, ""

    def __call__(self, source, states, family="dy2st", enabled=("legacy", "pt"), others=(), **era):
        harness = HARNESS.format(**{"pt": "PT", "pir": "PIR", "listed": ""} | era)
        files = {"test/dygraph_to_static/dygraph_to_static_utils.py": harness, FILE: source}
        files["test/legacy_test/op_test.py"] = "def check_output(self, check_pir=False): ..."
        self.world.advance(files | dict(others))
        tests = [self.collected(source, name, family, enabled) for name in states]
        lines = [n for n, line in enumerate(source.split("\n"), 1) if "check_output" in line]
        checks = [comparison(file=FILE, line=line, site=str(line)) for line in lines]
        results = [
            result(outcome=outcome, enabled=False, comparisons=checks, **{"class": name})
            for name, outcome in states.items()
        ]
        self.world.run(runner.Collection(file=FILE, status="ok", tests=tests), *results, file=FILE)
        return self.applied()

    def collected(self, source, name, family, enabled):
        classes = {n.name: n for n in ast.parse(source).body if isinstance(n, ast.ClassDef)}
        lineage = [name]
        while (base := classes[lineage[-1]].bases[0].id) in classes:
            lineage.append(base)
        owner = next(each for each in lineage if "def test_x" in ast.unparse(classes[each]))
        origin = runner.Origin(owner=owner, classes=lineage)
        fields = {"family": family, "variants": [""], "enabled": enabled, "origin": origin}
        return runner.CollectedTest(class_name=name, case="test_x", **fields)

    def applied(self):
        asked = {"mode": "pir", "q": self.q}
        page = self.client.get("/ready/", asked)
        self.advice = {row.test.class_name: row.advice for row in page.context["rows"]}
        if not (button := re.search(r'id="patch" href="([^"]*)"', page.text)):
            assert self.client.get("/ready/patch/", asked).status_code == 302
            return None
        response = self.client.get(unescape(button[1]))
        git_apply(self.world.checkout.folder, response.content)
        return (self.world.checkout.folder / FILE).read_bytes().decode()


def git_apply(folder, text):
    subprocess.run(["git", "apply"], input=text, cwd=folder, check=True, capture_output=True)


@pytest.fixture
def offer(world, maintainer):
    return Offer(world, maintainer)


def decorated(decorator):
    return BASE.replace("    def", f"    @{decorator}\n    def")


@pytest.mark.parametrize("era", [{}, {"pt": "PIR_EXE", "pir": "PIR_API"}])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_uses_the_decorator_that_this_harness_has(offer, era, newline):
    patched = offer((IMPORT + BASE).replace("\n", newline), {"Base": "pass"}, **era)
    expected = IMPORT.replace("\n", ", test_all_three\n") + decorated("test_all_three")
    assert patched == expected.replace("\n", newline)


def test_the_patch_enables_only_what_the_filter_shows(offer):
    source, offer.q = IMPORT + BASE + BASE.replace("class Base", "class Other"), "Other.test_x"
    patched = offer(source, {"Base": "pass", "Other": "pass"})
    assert patched.endswith(BASE + decorated("test_all_three").replace("class Base", "class Other"))
    offer.q = "Base.test_x"
    assert offer(IMPORT + BASE + heirs(Heir="Base"), {"Base": "pass", "Heir": "pass"}) is None
    assert "Heir::test_x, which is outside this filter" in offer.advice["Base"].held_back


def test_it_replaces_a_decorator_and_drops_its_import(offer):
    source = IMPORT.replace("\n", ", test_legacy_only\n") + decorated("test_legacy_only")
    expected = IMPORT.replace("\n", ", IrMode, set_ir_mode\n")
    expected += decorated("set_ir_mode(IrMode.LEGACY_IR | IrMode.PIR)")
    assert offer(source, {"Base": "pass"}, enabled=["legacy"]) == expected


def test_it_keeps_a_decorator_that_also_chooses_the_front_end(offer):
    patched = offer(IMPORT + decorated("test_default"), {"Base": "pass"}, enabled=["pt"])
    assert "    @set_ir_mode(IrMode.PT | IrMode.PIR)\n    @test_default\n" in patched


@pytest.mark.parametrize("sibling", ["error", "skip"])
def test_a_ready_subclass_gets_an_override_and_its_sibling_none(offer, sibling):
    source = IMPORT + BASE + heirs(Good="Base", Grandchild="Good", Bad="Base")
    patched = offer(source, {"Base": "pass", "Good": "pass", "Grandchild": "pass", "Bad": sibling})
    copy = decorated("test_all_three").partition("\n")[2]
    assert patched.partition("\n")[2] == BASE + heirs(Good="Base") + "\n" + copy + heirs(
        Grandchild="Good", Bad="Base"
    )
    assert offer.advice["Grandchild"].overrides_in == "Good"
    assert "would also enable Bad::test_x" in offer.advice["Base"].held_back


@pytest.mark.parametrize(
    ("body", "states", "options", "why"),
    [
        (
            BASE + heirs(A="Base", B="A"),
            {"A": "pass", "B": "fail"},
            {},
            "B::test_x, which is blocked",
        ),
        (
            BASE.replace("self.", "super().") + heirs(A="Base"),
            {"Base": "fail", "A": "pass"},
            {},
            "Base::",
        ),
        (
            BASE,
            {"Base": "pass"},
            {"others": {"test/test_b.py": "from test_a import Base"}},
            "Another file",
        ),
        (
            BASE,
            {"Base": "pass"},
            {"others": {"test/test_b.py": "import test_a as a\na.Base"}},
            "Another file",
        ),
        (BASE, {"Base": "pass"}, {"listed": "'test_a'"}, "lists its whole file"),
        (decorated("disable_test_case((AST, IrMode.PIR))"), {"Base": "pass"}, {}, "turns pir off"),
        (BASE, {"Base": "pass"}, {"family": "plain"}, "no `test_with_pir_api`"),
    ],
)
def test_what_cannot_be_enabled_safely_is_held_back(offer, body, states, options, why):
    assert offer(IMPORT + body, states, **options) is None
    (advice,) = offer.advice.values()
    assert why in advice.held_back


def test_nothing_is_offered_for_a_file_that_changed_since(offer, world):
    offer(IMPORT + BASE, {"Base": "pass"})
    world.advance({FILE: IMPORT + BASE + heirs(New="Base")})
    assert offer.applied() is None
    assert "has changed since" in offer.advice["Base"].held_back


@pytest.mark.parametrize(
    ("arguments", "enabled"),
    [
        ("", "check_pir=True"),
        ("'é', (atol)", "'é', (atol), check_pir=True"),
        ("check_pir=False", "check_pir=True"),
        ("\n  a=1,\n ", "\n  a=1,\n  check_pir=True,\n "),
        ("\n  a=1\n ", "\n  a=1, check_pir=True\n "),
        ("\n  a=1  # why\n ", "\n  a=1  # why\n , check_pir=True"),
        ("check_pir=self.pir", None),
        ("**options", None),
    ],
)
def test_an_op_test_gets_the_keyword_in_its_own_layout(offer, arguments, enabled):
    written = BASE.replace("check()", "check_output({})").format
    patched = offer(written(arguments), {"Base": "pass"}, family="op_test")
    assert patched == (enabled and written(enabled))


LINES = st.lists(
    st.sampled_from(["a\n", "b\r\n", "\n", "é\f\n", "--- a\n", "c\r", "d"]), max_size=9
)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(LINES, LINES, st.sampled_from(["a.py", 'a "b"\\.py', "单 测.py"]))
def test_git_applies_any_patch_exactly(checkout, old, new, name):
    old, new = ("".join(["x\n", *lines]).encode() for lines in (old, [*new, "y"]))
    (checkout.folder / name).write_bytes(old)
    git_apply(checkout.folder, patch(name, old, new))
    assert (checkout.folder / name).read_bytes() == new

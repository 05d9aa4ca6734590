import pytest

from dashboard.example.repository import FILES
from runner import MODES
from tests.support.trees import run, sample

FILE = "test/dygraph_to_static/test_sample.py"
HARNESS = "test/dygraph_to_static/dygraph_to_static_utils.py"


def without_backends():
    """The example's harness as it would be before BackendMode: two-part suffixes."""
    source = (FILES / HARNESS).read_text().replace("BackendMode", "Backend")
    return source.replace("for mode in modes)", "for mode in modes[:2])")


@pytest.fixture(scope="module", params=["with BackendMode", "without"])
def results(request, tmp_path_factory, paddle):
    others = {HARNESS: without_backends()} if request.param == "without" else {}
    return run(tmp_path_factory.mktemp("dy2st"), paddle, sample("dy2st"), MODES, FILE, others)


def test_a_test_is_named_without_its_suffix(results):
    tests = {test.case: (test.family, test.variants) for test in results.collection.tests}
    names = ["test_default", "test_never_generated", "test_pir__only"]
    assert tests == dict.fromkeys(names, ("dy2st", ["ast", "sot"]))
    assert len(results) == results.collection.expected == 3 * 2 * 5


def test_enabled_is_what_the_metaclass_generates(results):
    assert {key for key, result in results.items() if result.enabled} == {
        "test_default legacy ast",
        "test_default pt ast",
        "test_pir__only pir ast",
        "test_pir__only pir sot",
    }


@pytest.mark.parametrize("case", ["test_default", "test_pir__only", "test_never_generated"])
def test_every_mode_runs_whether_enabled_or_not(results, case):
    places = ["legacy ast", "pt ast", "pir ast", "pir sot", "prim ast", "prim sot"]
    assert {results.verdict(f"{case} {place}") for place in places} == {"proven"}


def test_a_pair_that_cannot_run_is_not_a_failure(results, paddle):
    expected = "unavailable" if "legacy/sot" in paddle.unavailable else "not_applicable"
    assert results.verdict("test_default legacy sot") == expected

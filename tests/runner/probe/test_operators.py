from runner import Selector
from tests.support.trees import run, sample


def test_each_result_has_the_operators_of_its_own_programs(tmp_path, paddle):
    cases = [Selector(class_name="Diffs", case=f"test_{n}") for n in ("to_static", "same", "eager")]
    results = run(tmp_path, paddle, sample("diffs"), ["legacy", "pir", "prim"], selectors=cases)
    held = {key: result.operators for key, result in results.items()}
    assert held["test_same legacy"] == {"relu": None, "scale": None}
    assert held["test_same pir"].keys() == {"relu", "scale", "full"}
    assert (held["test_to_static pir"]["softmax"], held["test_to_static pir"]["add"]) == (
        True,
        False,
    )
    assert {"softmax", "exp"} <= held["test_to_static prim"].keys()
    assert "exp" not in held["test_to_static pir"] and not held["test_eager pir"]

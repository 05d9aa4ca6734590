import ast

import pydantic
import pytest

from runner.explaining.script import OperatorCall

ARRAY = {"dtype": "float32", "shape": [1], "data": "AACAPw=="}
CALL = {"name": "softmax", "arguments": [ARRAY, -1, "NCHW", [1, 2], None, 0.5], "results": [0]}


def test_all_that_a_test_supplies_is_a_literal():
    module = ast.parse(OperatorCall.model_validate(CALL).script())
    assigned = [each for each in module.body if isinstance(each, ast.Assign)]
    values = {each.targets[0].id: ast.literal_eval(each.value) for each in assigned}
    assert values["ARGUMENTS"][1:] == CALL["arguments"][1:] and values["OPERATOR"] == "softmax"


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": "__class__"},
        {"name": "relu(x)\nimport os"},
        {"arguments": ["/etc/passwd"]},
        {"arguments": [float("nan")]},
        {"arguments": [ARRAY | {"dtype": "object"}]},
        {"arguments": [ARRAY | {"shape": [2]}]},
        {"arguments": [ARRAY | {"data": "'''"}]},
        {"arguments": [{"data_type": "__dict__"}]},
    ],
)
def test_anything_else_is_refused(wrong):
    with pytest.raises(pydantic.ValidationError):
        OperatorCall.model_validate(CALL | wrong)

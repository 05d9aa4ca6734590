"""A script that shows one operator's diff. People run it outside any sandbox.

So it is a fixed template, and all that a test had a hand in passes through these models.
"""

import base64
import math
from pathlib import Path
from pprint import pformat
from string import Template
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

TEMPLATE = Path(__file__).with_name("script.py.txt")
MAX_DATA = 24 * 2**20  # characters, for one array
ITEM_SIZES = {
    **{"bool": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "int32": 4, "int64": 8},
    **{"float16": 2, "float32": 4, "float64": 8, "complex64": 8, "complex128": 16},
}

Count = Annotated[int, Field(ge=0)]
Word = Annotated[str, Field(pattern=r"^[\w-]{0,40}$")]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Array(Strict):
    dtype: str
    shape: list[Count] = Field(max_length=32)
    data: str = Field(max_length=MAX_DATA)  # base64
    needs_gradient: bool = False

    @model_validator(mode="after")
    def has_its_size(self) -> Self:
        size = len(base64.b64decode(self.data, validate=True))
        if self.dtype not in ITEM_SIZES or size != math.prod(self.shape) * ITEM_SIZES[self.dtype]:
            raise ValueError("the data does not fit the dtype and shape")
        return self


class DataType(Strict):
    data_type: str = Field(pattern=r"^[A-Z][A-Z0-9_]{0,20}$")


Argument = None | bool | int | float | Word | Array | DataType


class OperatorCall(Strict):
    """A call of `paddle._C_ops.<name>`."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,60}$")
    arguments: list[Argument | list[Argument]] = Field(max_length=100)
    results: list[Count] = Field(max_length=100)  # which of them to compare
    gradients: dict[Count, Array] = {}  # of its results. With these, its backward is compared

    @property
    def file_name(self) -> str:
        return f"reproduce_{self.name}{'_grad' * bool(self.gradients)}.py"

    def script(self) -> str:
        fields = {
            name: pformat(value, sort_dicts=False) for name, value in self.model_dump().items()
        }
        return Template(TEMPLATE.read_text()).substitute(fields)

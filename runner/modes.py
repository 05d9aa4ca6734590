"""Modes are data: a built-in base, plus flags that are set before Paddle is imported."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

BaseMode = Literal["legacy", "pt", "pir", "prim", "cinn"]


class Mode(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    base: BaseMode
    flags: dict[str, str] = {}


MODES: dict[str, Mode] = {name: Mode(name=name, base=name) for name in get_args(BaseMode)}

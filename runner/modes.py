"""Modes are data: a built-in base, plus flags that are set before Paddle is imported."""

from collections.abc import Mapping
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from runner.probe.flag_values import meaning

BaseMode = Literal["legacy", "pt", "pir", "prim", "cinn"]
OLD_IR_MODES = ("legacy", "pt")


class Mode(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    base: BaseMode
    flags: dict[str, str] = {}

    def is_set_by(self, variables: Mapping[str, str]) -> bool:
        """Whether a launch's variables give each of the flags its value."""
        return all(
            name in variables and meaning(variables[name]) == meaning(value)
            for name, value in self.flags.items()
        )


MODES: dict[str, Mode] = {name: Mode(name=name, base=name) for name in get_args(BaseMode)}

"""A measured figure beside its target."""

import sys
from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    least: float = 0
    most: float = float("inf")

    @property
    def holds(self) -> bool:
        return self.least <= self.value <= self.most


def report(figures: list[Figure]) -> None:
    for figure in figures:
        target = f"at least {figure.least}" if figure.least else f"at most {figure.most}"
        print(f"{figure.value:7.2f}  {figure.name} ({target}{'' if figure.holds else ': MISSED'})")
    sys.exit(not all(figure.holds for figure in figures))

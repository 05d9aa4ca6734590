from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")


def batches(items: list[T], size: int) -> Iterator[list[T]]:
    """itertools.batched needs Python 3.12."""
    return (items[start : start + size] for start in range(0, len(items), size))

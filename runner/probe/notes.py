"""Explanations that the dashboard stores. `runner/wordings.py` has the text of each code."""

from __future__ import annotations

from typing import Any, Dict, Union

Note = Union[str, Dict[str, Any]]  # a str is the test's own text, or empty


def note(code: str, **values: object) -> Note:
    return {"wording": f"probe.{code}", "values": values}

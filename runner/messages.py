"""Text that is stored before anyone reads it, and so cannot be translated where it is made.

A message is its English text, plus the code of its wording and the values that were filled in.
A page looks the wording up by its code, so a stored message survives a rewording.
"""

import json
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Annotated, Any, Self

from pydantic import PlainSerializer, PlainValidator, SerializationInfo

Value = str | int  # a str may be a Message itself
WORDINGS: dict[str, "Wording"] = {}  # by code
# Pydantic's context for records that are sent or stored. Without it they hold plain English.
WITH_CODES = {"codes": True}


class Message(str):
    """Any string operation gives plain English. Use `sentences` or `listing` to join messages."""

    code: str
    values: Mapping[str, Value]

    def __new__(cls, text: str, code: str = "", values: Mapping[str, Value] = {}) -> Self:
        message = super().__new__(cls, text)
        message.code, message.values = code, values
        return message

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps the code of the error's message


class Wording:
    """Declared in a package's `wordings.py`, where `make messages` finds its text.

    Stored rows hold the code and the names of the values, so neither may change.
    """

    def __init__(self, code: str, text: str) -> None:
        if WORDINGS.setdefault(code, self) is not self:
            raise ValueError(f"Two wordings have the code '{code}'.")
        self.code, self.text = code, text

    def __call__(self, **values: object) -> Message:
        filled = {k: v if isinstance(v, int) else str(v) for k, v in values.items()}
        return Message(self.english(filled) % filled, self.code, filled)

    def english(self, values: Mapping[str, Value]) -> str:
        return self.text


class CountedWording(Wording):
    """The value named `count` chooses between the singular and the plural."""

    def __init__(self, code: str, singular: str, plural: str) -> None:
        super().__init__(code, singular)
        self.plural = plural

    def english(self, values: Mapping[str, Value]) -> str:
        return self.text if values["count"] == 1 else self.plural


TWO_SENTENCES = Wording("two_sentences", "%(first)s %(second)s")
TWO_ITEMS = Wording("two_items", "%(first)s, %(second)s")


def sentences(*parts: str) -> str:
    """The parts that are not empty, one after another."""
    return _joined(TWO_SENTENCES, parts)


def listing(items: Iterable[str]) -> str:
    """A few items, with commas between them."""
    return _joined(TWO_ITEMS, items)


def _joined(pair: Wording, parts: Iterable[str]) -> str:
    present = list(filter(None, parts)) or [""]
    return reduce(lambda first, second: pair(first=first, second=second), present)


def dump(data: Any) -> Any:
    """JSON-ready data, in which each message has become a dictionary."""
    if isinstance(data, Message):
        return {"message": data[:], "code": data.code, "values": dump(data.values)}
    if isinstance(data, dict):
        return {key: dump(value) for key, value in data.items()}
    return list(map(dump, data)) if isinstance(data, list | tuple) else data


def load(data: Any) -> Any:
    """The reverse of `dump`."""
    match data:
        case {"message": str(text), "code": str(code), "values": dict(values)}:
            return Message(text, code, {name: load(value) for name, value in values.items()})
        case dict():
            return {key: load(value) for key, value in data.items()}
        case list():
            return list(map(load, data))
    return data


def _validate(data: object) -> str:
    if not isinstance(text := load(data), str):
        raise ValueError(f"{json.dumps(data)[:100]} is not text")
    return text


def _serialize(text: str, info: SerializationInfo) -> Any:
    return dump(text) if info.context == WITH_CODES else text[:]


# A field of a pydantic model that may hold a message.
Text = Annotated[str, PlainValidator(_validate, str), PlainSerializer(_serialize)]

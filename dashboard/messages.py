"""Stores the messages of `runner.messages`, and translates them when a page shows them."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from django.db import models
from django.utils.translation import gettext, ngettext

from runner.messages import WORDINGS, CountedWording, Message, dump, load

if TYPE_CHECKING:
    TextField = models.TextField[str, str]
else:
    TextField = models.TextField

CODED = '{"message": '


def translated(text: object) -> str:
    """In the reader's language. Plain text stays as it is, and so does a retired wording."""
    text = "" if text is None else str(text)
    if not isinstance(text, Message) or not (wording := WORDINGS.get(text.code)):
        return text
    values = {k: translated(v) if isinstance(v, str) else v for k, v in text.values.items()}
    with suppress(KeyError, TypeError, ValueError):  # a worker of another version chose the values
        if isinstance(wording, CountedWording):
            return ngettext(wording.text, wording.plural, int(values["count"])) % values
        return gettext(wording.text) % values
    return text


def stored_message(text: str) -> str:
    if not isinstance(text, Message):
        if not text.startswith(CODED):
            return text
        text = Message(text)  # or a test could print text that is read back as one of ours
    return json.dumps(dump(text), ensure_ascii=False)


class MessageField(TextField):
    """A text column that keeps a message's code and values. Plain text is stored as it is."""

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else stored_message(self.to_python(value))

    def to_python(self, value: Any) -> Any:
        return super().to_python(load(value))

    def from_db_value(self, value: str | None, *context: object) -> str | None:
        if value and value.startswith(CODED):
            with suppress(ValueError):
                if isinstance(message := load(json.loads(value)), Message):
                    return message
        return value


class MessagesField(models.JSONField):
    """A JSON column that keeps the codes and values of the messages anywhere inside it."""

    def get_prep_value(self, value: Any) -> Any:
        return super().get_prep_value(dump(value))

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return load(super().from_db_value(value, expression, connection))

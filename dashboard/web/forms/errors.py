"""Turns a SetupError into a form's error, and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from dashboard.messages import translated
from runner import SetupError


@contextmanager
def blamed_on(form: forms.BaseForm, field: str | None) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        form.add_error(field, translated(error))


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """A form's data or a SetupError, for callers that have no page to show its errors on."""
    if form.is_valid():
        return form.cleaned_data
    named = ((name.replace("__all__", ""), errors) for name, errors in form.errors.items())
    lines = (f"{name}: {error}".removeprefix(": ") for name, errors in named for error in errors)
    raise SetupError(" ".join(lines))

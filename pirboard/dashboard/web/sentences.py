"""Sentences that were stored in English, in the reader's language."""

from django.utils.translation import gettext


def said(text: object) -> str:
    return gettext(str(text))

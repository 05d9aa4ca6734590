from django import template
from django.utils.html import format_html_join

from dashboard.campaigns.lists.words import BREAK

register = template.Library()


@register.filter
def as_note(cell: str) -> str:
    """A table's cell as text, with what its author struck out still struck out."""
    parts = [*BREAK.sub(" ", cell).replace("\\|", "|").split("~~"), ""]
    return format_html_join("", "{}<s>{}</s>", zip(parts[::2], parts[1::2], strict=False))

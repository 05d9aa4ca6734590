from django import template
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _

from dashboard.history.models import as_written
from dashboard.history.source.modes import TURNED_OFF, EnabledModes
from runner import MODES

register = template.Library()
register.filter("tolerance", as_written)


@register.filter
def mode_tags(modes: EnabledModes) -> str:
    if modes.left_out:
        label = _("turned off") if modes.left_out == TURNED_OFF else _("other builds only")
        return format_html('<span class="tag">{}</span>', label)
    known = '<span class="tag enabled">{}</span>'
    unknown = '<span class="tag unknown" title="{1}">{0}?</span>'
    tags = [
        [format_html(known if mode in modes.on else unknown, mode, _("The source does not tell"))]
        for mode in MODES
        if modes.has(mode) is not False
    ]
    return format_html_join(" ", "{}", tags) or _("no mode")

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _


class AddressForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    url = forms.CharField(
        label=_("Address"),
        max_length=2000,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
        help_text=_(
            "As Apprise takes it: feishu://TOKEN, wecombot://KEY, dingtalk://TOKEN, a Slack "
            "webhook's URL, or mailtos://USER:PASSWORD@HOST?to=ADDRESS. It is not shown again."
        ),
    )
    language = forms.ChoiceField(
        label=_("Language"), choices=settings.LANGUAGES, initial="en", widget=forms.RadioSelect
    )

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dashboard.accounts.models import Role
from dashboard.watch.models import Address, Delivery
from dashboard.watch.notices import addresses as book
from dashboard.web.access import actor, needs
from dashboard.web.forms.addresses import AddressForm
from dashboard.web.forms.errors import blamed_on
from dashboard.web.views.pages import paged, show_still, submitted


@needs(Role.ADMINISTRATOR)
def addresses(request: HttpRequest) -> HttpResponse:
    form = AddressForm(submitted(request), label_suffix="")
    if form.is_valid():
        with blamed_on(form, None):
            book.add(**form.cleaned_data, user=actor(request))
            return redirect("addresses")
    page = paged(request, Delivery.objects.select_related("notice", "address").reverse())
    context = {"form": form, "addresses": Address.objects.all(), "page": page}
    return show_still(request, "watch/addresses", **context)


@require_POST
@needs(Role.ADMINISTRATOR)
def change(request: HttpRequest, pk: int) -> HttpResponse:
    address = get_object_or_404(Address, id=pk)
    if "remove" in request.POST:
        book.remove(address, actor(request))
    else:
        book.send_test(address, actor(request))
        messages.success(request, _("The scheduler sends it within a few seconds."))
    return redirect("addresses")

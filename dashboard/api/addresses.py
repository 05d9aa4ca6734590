from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.accounts.models import Role
from dashboard.api.auth import Token
from dashboard.api.common import Fields, Page, Paged
from dashboard.watch.models import Address, Delivery
from dashboard.watch.notices import addresses
from dashboard.web.access import actor
from dashboard.web.forms.addresses import AddressForm
from dashboard.web.forms.errors import cleaned

router = Router(tags=["Administration"], auth=Token(Role.ADMINISTRATOR))


class AddressIn(Schema):
    name: str
    url: str = Field(description="As Apprise takes it. It is never given back.")
    language: str = "en"


class AddressOut(Schema):
    id: int
    name: str
    service: str
    language: str


@router.get("/addresses", response=Page[AddressOut])
def list_addresses(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(Address.objects.all())


@router.post("/addresses", response=AddressOut)
def add_address(request: HttpRequest, asked: AddressIn) -> Address:
    return addresses.add(**cleaned(AddressForm(asked.model_dump())), user=actor(request))


@router.post("/addresses/{int:address}/test", response={204: None})
def send_test_message(request: HttpRequest, address: int) -> None:
    addresses.send_test(get_object_or_404(Address, id=address), actor(request))


@router.delete("/addresses/{int:address}", response={204: None})
def remove_address(request: HttpRequest, address: int) -> None:
    addresses.remove(get_object_or_404(Address, id=address), actor(request))


class DeliveryOut(Schema):
    event: str = Field(validation_alias="notice.key")
    title: str = Field(validation_alias="notice.title")
    address_id: int
    attempts: int
    due_at: datetime | None = Field(description="Null once it has been sent, or given up.")
    sent_at: datetime | None
    error: str


@router.get("/messages", response=Page[DeliveryOut])
def list_messages(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(Delivery.objects.select_related("notice").reverse())

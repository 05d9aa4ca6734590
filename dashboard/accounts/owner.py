"""Whoever can run commands on the data folder owns the site, and needs no password."""

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User

OWNER = "owner"


def remember_address(address: str) -> None:
    (settings.HOME / "address").write_text(address)


def site_address() -> str:
    file = settings.HOME / "address"
    return settings.SITE_URL or (file.read_text() if file.exists() else "http://127.0.0.1:8000")


def owner() -> User:
    rights = {"is_superuser": True, "password": make_password(None)}
    return User.objects.get_or_create(username=OWNER, defaults=rights)[0]

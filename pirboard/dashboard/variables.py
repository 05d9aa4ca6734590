"""Checks environment variables. No message quotes an address, since it may hold a password."""

import os
from typing import Any
from urllib.parse import urlsplit

import environ

from pirboard.runner import SetupError


def number(variable: str, default: int, lowest: int, highest: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not (text.isdecimal() and lowest <= int(text) <= highest):
        raise SetupError(f"{variable} must be a whole number from {lowest} to {highest}.")
    return int(text)


def is_address(url: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and parts.port != 0 and not parts.fragment
    except ValueError:
        return False


def site_url(variable: str) -> str:
    url = os.environ.get(variable, "").strip().rstrip("/").lower()
    if url and (not is_address(url, "http", "https") or urlsplit(url).path or "//" not in url):
        raise SetupError(f"{variable} must look like https://host.example.org, with no path.")
    return url


def postgresql(url: str) -> dict[str, Any]:
    if not is_address(url, "postgres", "postgresql") or not urlsplit(url).path.strip("/"):
        raise SetupError(
            "DATABASE_URL must look like postgresql://user:password@host/name, "
            "with any special character of the password percent-encoded."
        )
    config = dict(environ.Env.db_url_config(url))
    config["OPTIONS"] = {"connect_timeout": 10, **config.get("OPTIONS", {})}
    return config

"""Checks the addresses in the environment. No message quotes one, since it may hold a password."""

from typing import Any
from urllib.parse import urlsplit

import environ

from pirboard.runner import SetupError


def is_address(url: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and parts.port != 0 and not parts.fragment
    except ValueError:
        return False


def site_url(typed: str) -> str:
    url = typed.strip().rstrip("/").lower()
    if url and (not is_address(url, "http", "https") or urlsplit(url).path or "//" not in url):
        raise SetupError("PIRBOARD_URL must look like https://board.example.org, with no path.")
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

"""Checks environment variables. No message quotes an address, since it may hold a password."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

import environ

from runner import SetupError
from runner.text import is_address


def number(variable: str, default: int, lowest: int, highest: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not (text.isdecimal() and lowest <= int(text) <= highest):
        raise SetupError(f"{variable} must be a whole number from {lowest} to {highest}.")
    return int(text)


def site_url(variable: str) -> str:
    url = os.environ.get(variable, "").strip().rstrip("/").lower()
    if url and (not is_address(url, "http", "https") or urlsplit(url).path or "//" not in url):
        raise SetupError(f"{variable} must look like https://host.example.org, with no path.")
    return url


def github_api(site: str) -> str:
    usual = "https://api.github.com" if site == "https://github.com" else f"{site}/api/v3"
    url = os.environ.get("PIRBOARD_GITHUB_API", "").strip().rstrip("/") or usual
    if not is_address(url, "http", "https"):
        raise SetupError("PIRBOARD_GITHUB_API must look like https://api.github.com.")
    return url


def github_repo() -> str:
    typed = os.environ.get("PIRBOARD_GITHUB_REPO", "").strip().rstrip("/").removesuffix(".git")
    name = re.sub(r"^https?://[^/]+/", "", typed)
    if name and not re.fullmatch(r"\w[\w-]*/[\w.-]+", name, re.ASCII):
        raise SetupError("PIRBOARD_GITHUB_REPO must look like PaddlePaddle/Paddle.")
    return name


def postgresql(url: str) -> dict[str, Any]:
    if not is_address(url, "postgres", "postgresql") or not urlsplit(url).path.strip("/"):
        raise SetupError(
            "DATABASE_URL must look like postgresql://user:password@host/name, "
            "with any special character of the password percent-encoded."
        )
    config = dict(environ.Env.db_url_config(url))
    config["OPTIONS"] = {"connect_timeout": 10, **config.get("OPTIONS", {})}
    return config

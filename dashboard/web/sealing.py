"""Encryption for what the site keeps only so that one browser can get it back."""

import json
from base64 import urlsafe_b64encode
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def seal(data: object, key: str) -> str:
    """Opening it takes both `key` and the site's secret key."""
    return _cipher(key).encrypt(json.dumps(data).encode()).decode()


def unseal(sealed: str, key: str, seconds: int | None = None) -> Any:
    """None if it has another key, or is older than `seconds`."""
    try:
        return json.loads(_cipher(key).decrypt(sealed.encode(), seconds))
    except InvalidToken:
        return None


def _cipher(key: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("sealing", key, algorithm="sha256").digest()))

import hashlib
import secrets


def new_token() -> str:
    return secrets.token_hex(32)


def hashed(token: str) -> str:
    """A token is long and random, so a fast hash protects it."""
    return hashlib.sha256(token.encode()).hexdigest()

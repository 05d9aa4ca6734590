"""A flag's value as Paddle reads it from the environment."""

BOOLEANS = {"1": True, "true": True, "0": False, "false": False}


def meaning(text: str) -> object:
    return BOOLEANS.get(text.lower(), text)

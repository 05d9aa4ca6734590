def printable(text: str) -> str:
    """One line that a terminal shows as it is: control characters become their escapes."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)

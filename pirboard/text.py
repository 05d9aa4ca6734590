def printable(text: str) -> str:
    """One line that a terminal shows as it is: control characters become their escapes."""
    return "".join(
        c if c.isprintable() or c == "\N{NO-BREAK SPACE}" else repr(c)[1:-1] for c in text
    )

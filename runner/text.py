import re
from urllib.parse import urlsplit

MAX_SPAN = 300
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


def printable(text: str) -> str:
    """One line that a terminal shows as it is: control characters become their escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def is_address(url: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and parts.port != 0 and not parts.fragment
    except ValueError:
        return False


def code_span(text: object) -> str:
    """Inert in Markdown. The joiner keeps a mention from the bots that read it unrendered."""
    line = printable(str(text))[:MAX_SPAN].replace("`", "'").replace("@", "@\u2060")
    return f"`{line}`" if line.strip() else ""

import re

# A cause ends with the line of the test, or the operator under test, where nothing else places it.
OWN_PLACE = re.compile(r" \((at \S+:\d+|operator [^()]+)\)$")


def kind_of(cause: str) -> str:
    """A cause without what differs from test to test, or as lines shift between commits."""
    return OWN_PLACE.sub("", cause)

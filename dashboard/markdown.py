"""Tables in GitHub's Markdown."""

from collections.abc import Iterable, Sequence


def table(heads: list[str], rows: Iterable[Sequence[object]]) -> str:
    # GitHub splits cells before it reads code spans, and a backslash can undo an escape.
    lines = ([str(cell).replace("|", "¦") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in [heads, ["---"] * len(heads), *lines])

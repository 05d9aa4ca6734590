import html


def text(words: object) -> str:
    """Plotly reads some HTML in a label, and does not decode &quot;."""
    return html.escape(str(words), quote=False)

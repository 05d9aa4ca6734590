import html


def text(label: object) -> str:
    """Escape a label. Plotly reads some HTML in one, and does not decode &quot;."""
    return html.escape(str(label), quote=False)

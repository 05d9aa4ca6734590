"""A failure as it was raised. Its `cause` has lost its numbers, so that like failures share it."""

from runner import causes

MAX_LINES, MAX_LINE = 14, 200


def message_of(traceback: str) -> str:
    return causes.FRAMES.split(traceback)[-1].strip()


def headline(traceback: str, cause: str) -> str:
    """One line. A crash or a timeout has no traceback, and its cause says all."""
    exception, _, message = message_of(traceback).partition(":")
    name = exception.rpartition(".")[2]
    if not (cause.startswith(f"{name}:") and message.strip()):
        return cause
    return f"{name}: {' '.join(causes.point_of(message).split())[:MAX_LINE]}"


def excerpt(traceback: str) -> str:
    """Paddle puts the point of a long message last."""
    lines = [line[:MAX_LINE] for line in message_of(traceback).splitlines() if line.strip()]
    if len(lines) > MAX_LINES:
        lines[MAX_LINES // 2 : -MAX_LINES // 2] = ["…"]
    return "\n".join(lines)

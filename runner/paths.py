"""Where data lives."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    chosen = os.environ.get("PIRBOARD_HOME")
    return Path(os.path.expanduser(chosen)).absolute() if chosen else user_data_path("pirboard")


def trees() -> Path:
    return home() / "trees"


def wheels() -> Path:
    return home() / "wheels"


def overlays() -> Path:
    return home() / "overlays"


def heartbeat() -> Path:
    """A worker touches it each time that the dashboard has heard from it."""
    return home() / "heartbeat"

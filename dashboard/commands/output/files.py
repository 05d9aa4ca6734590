"""The files that commands write."""

import json
import os
from pathlib import Path
from typing import Any

from runner import SetupError


def check_writable(file: Path) -> None:
    """Before the run, rather than after an hour of it."""
    target = file if file.exists() else file.parent
    if file.is_dir() or not file.parent.is_dir() or not os.access(target, os.W_OK):
        raise SetupError(f"Cannot write to '{file}'.")


def write_text(file: Path, text: str) -> None:
    try:
        file.write_text(f"{text}\n", encoding="utf-8")
    except OSError as error:
        raise SetupError(f"Cannot write to '{file}': {error.strerror}.") from None


def write_json(file: Path, document: dict[str, Any]) -> None:
    write_text(file, json.dumps(document, allow_nan=False, indent=1))


def made_folder(folder: Path | None) -> Path | None:
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot write to {folder}: {error.strerror}.") from None
    return folder

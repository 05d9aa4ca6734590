"""Prepares the data folder, before Django reads its settings."""

import os
import secrets

from filelock import FileLock

from runner import SetupError, paths


def switch_to_demo() -> None:
    """The demo never touches real data, whatever the environment points at."""
    create()
    os.environ["PIRBOARD_HOME"] = str(paths.home() / "demo")
    for variable in ("DATABASE_URL", "BROKER_URL", "PIRBOARD_GITHUB_REPO"):
        os.environ.pop(variable, None)


def create() -> None:
    home = paths.home()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with lock():
            # SQLite gives its side files the same mode, whatever the folder's is.
            for name in ("pirboard.db", "broker.db"):
                if not (home / name).exists():
                    (home / name).touch(mode=0o600)
            if not secret_key():
                (home / "secret_key").touch(mode=0o600)
                (home / "secret_key").write_text(secrets.token_urlsafe(48))
    except OSError as error:
        raise SetupError(f"Cannot keep data in {home}: {error.strerror}.") from None


def lock() -> FileLock:
    return FileLock(paths.home() / "setup.lock")


def secret_key() -> str:
    file = paths.home() / "secret_key"
    return file.read_text().strip() if file.exists() else ""

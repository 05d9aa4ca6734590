"""`pirboard doctor`: what works on this host, and what to do about each thing that does not.

It changes nothing, and needs no database. To add a section, list it in `sections`.
"""

import os
import sys
import textwrap
from argparse import ArgumentParser
from collections.abc import Iterator

from runner import MODES, Mode, SetupError, paths
from runner.text import printable
from runner.worker.diagnosis import Diagnosis, Section, host_sections


def doctor(args: list[str]) -> None:
    parser = ArgumentParser(
        prog="pirboard doctor",
        description="Check this host's cards, sandbox, forking and modes. "
        "The exit status is 1 if there is a problem.",
    )
    parser.add_argument(
        "--python",
        action="append",
        help="an interpreter with Paddle; repeatable (default: our own)",
    )
    pythons = parser.parse_args(args).python or [sys.executable]
    problems = 0
    for title, diagnoses in sections(pythons):
        print(printable(title), flush=True)
        for diagnosis in diagnoses:
            print(formatted(diagnosis), flush=True)
            problems += diagnosis.level == "problem"
        print()
    print(f"{problems} problem{'s' * (problems > 1)}." if problems else "No problem.")
    sys.exit(1 if problems else 0)


def sections(pythons: list[str]) -> Iterator[Section]:
    modes = list(MODES.values())
    if has_site():
        try:
            modes = site_modes()
        except SetupError as error:
            advice = "Check DATABASE_URL and its server. Only the built-in modes are checked below."
            yield "Site", [Diagnosis("problem", str(error), advice)]
        else:
            yield from github_sections()
    yield from host_sections(pythons, modes)


def has_site() -> bool:
    """A worker's host has no database, and Django is not set up there."""
    database = paths.home() / "pirboard.db"
    return bool(os.environ.get("DATABASE_URL") or (database.exists() and database.stat().st_size))


def site_modes() -> list[Mode]:
    import django
    from django.db import DatabaseError, connection

    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    django.setup()
    from dashboard.runs.models import CustomMode
    from dashboard.runs.modes import all_modes

    try:
        is_migrated = CustomMode._meta.db_table in connection.introspection.table_names()
        return list((all_modes() if is_migrated else MODES).values())
    except DatabaseError as error:
        raise SetupError(f"Cannot read the database: {str(error).splitlines()[0]}") from None


def github_sections() -> Iterator[Section]:
    from dashboard.pulls.github import client, diagnosis

    if client.is_configured():
        yield "GitHub", diagnosis.of_github()


def formatted(diagnosis: Diagnosis) -> str:
    label = f"  {diagnosis.level:<9}"
    indent = " " * len(label)
    paragraphs = [(label, diagnosis.text), (indent, diagnosis.advice)]
    return "\n".join(
        textwrap.fill(
            printable(text),
            100,
            initial_indent=first,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for first, text in paragraphs
        if text
    )

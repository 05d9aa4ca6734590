"""What one released version left behind, as kept in `releases/NAME/`. `record.py` writes it."""

import gzip
import json
import tarfile
from dataclasses import dataclass
from pathlib import Path

import psycopg

from tests.support.signing_in import form_on

RELEASES = Path(__file__).parent / "releases"
# The tracked address. Git is told where it really is, so that no row holds a temporary path.
REPOSITORY = "file:///srv/git/example.git"


def git_variables(origin):
    return {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{origin}.insteadOf",
        "GIT_CONFIG_VALUE_0": REPOSITORY,
    }


@dataclass(frozen=True)
class Release:
    name: str

    @property
    def archive(self):
        """It holds the data folder as `data`, and the tracked repository as `origin.git`."""
        return RELEASES / self.name / "folders.tar.xz"

    @property
    def backup(self):
        return RELEASES / self.name / "backup.gz"

    @property
    def postgresql_dump(self):
        return RELEASES / self.name / "postgresql.sql.gz"

    @property
    def facts_file(self):
        """Passwords, tokens, and what each page showed."""
        return RELEASES / self.name / "facts.json"

    @property
    def facts(self):
        return json.loads(self.facts_file.read_text())

    def unpack(self, folder):
        with tarfile.open(self.archive) as archive:
            archive.extractall(folder)  # our own, and Python 3.11.2 takes no `filter`

    def load_postgresql(self, url):
        with psycopg.connect(url) as database:
            database.execute(gzip.decompress(self.postgresql_dump.read_bytes()))


def submit(browser, url, **fields):
    """Post the form of the page at `url`."""
    return browser.post(url, data=form_on(browser, url, **fields))

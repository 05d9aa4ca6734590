"""The part of a commit that is needed to run one of its files."""

from dataclasses import dataclass
from typing import IO

from dashboard.catalog.models import Commit
from runner import EXPORTED


@dataclass(frozen=True)
class Export:
    commit: Commit
    file: str

    @property
    def paths(self) -> list[str]:
        return sorted({*EXPORTED, self.file.partition("/")[0]})

    @property
    def name(self) -> str:
        """A cache key, which is equal for exports with equal contents."""
        return " ".join([self.commit.sha, *self.paths])

    def write(self, into: IO[bytes]) -> None:
        self.commit.repository.git.archive(self.commit.sha, self.paths, into)

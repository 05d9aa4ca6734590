from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from dashboard.catalog.sources import open_repository
from dashboard.commands.base import PirboardCommand
from dashboard.commands.options import (
    add_json_option,
    add_repo_option,
)
from dashboard.commands.output.files import check_writable, write_json
from dashboard.reported import importing, logs
from dashboard.reported.models import CiLog
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.reported import CiJobForm
from runner import SetupError
from runner.text import printable

MOST_NAMED = 10


class Command(PirboardCommand):
    help = (
        "Store what another CI reported. It is shown beside measured results, and proves nothing."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        option("files", nargs="+", type=Path, metavar="LOG", help="ctest's output, or JUnit XML")
        add_repo_option(parser)
        option("--rev", default="", help="the commit that CI tested")
        option("--pr", default="", metavar="N", help="its pull request; give this, --rev or both")
        option("--platform", required=True, metavar="NAME", help="any name, such as the CI job's")
        option("--url", default="", help="where CI shows the job, for pages to link to")
        add_json_option(parser, "the results")

    def handle(self, files: list[Path], json: Path | None, **options: Any) -> None:
        if json:
            check_writable(json)
        repository = open_repository(
            options["repo"], not options["pr"] and options["rev"] or "HEAD"
        )
        cleaned(form := CiJobForm(repository, options))
        stored = importing.store(form.job, list(map(read, files)), None)
        if json:
            write_json(json, document(list(dict.fromkeys(each.log for each in stored))))
        for file, (log, is_new) in zip(files, stored, strict=True):
            counts = ", ".join(f"{count:,} {outcome.value}" for outcome, count in log.outcomes)
            again = "" if is_new else " It had been imported already."
            self.say(printable(f"{file}: {counts or 'no entry matches a file'}.{again}"))
            self.name_some("Matching no single file", log.unmatched)
            self.name_some("Started, with no result", log.unfinished)

    def name_some(self, title: str, names: list[str]) -> None:
        if names:
            some = ", ".join(names[:MOST_NAMED]) + (", …" if names[MOST_NAMED:] else "")
            self.say(printable(f"  {title} ({len(names):,}): {some}"))


def read(path: Path) -> logs.ParsedLog:
    try:
        logs.check_size(path.stat().st_size)
        with path.open("rb") as file:
            return logs.parse(file, path.name)
    except (OSError, SetupError) as error:
        cause = f"{error.strerror}." if isinstance(error, OSError) else error
        raise SetupError(f"Nothing was imported, because of '{path}': {cause}") from None


def document(stored: list[CiLog]) -> dict[str, Any]:
    keys = ("file", "class", "case", "name", "outcome", "tries")
    fields = ("file__path", "class_name", "case", "name", "outcome", "tries")
    return {
        "reported": [
            {key: value or None for key, value in zip(keys, row, strict=True)} | {"log": log.name}
            for log in stored
            for row in log.results.values_list(*fields)
        ],
        "unmatched": [name for log in stored for name in log.unmatched],
        "unfinished": [name for log in stored for name in log.unfinished],
    }

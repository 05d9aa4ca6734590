from typing import Any

from django.core.management.commands import makemessages


class Command(makemessages.Command):
    """Django's own, which here also finds wordings, and keeps the catalog's diffs small."""

    xgettext_options = [
        *makemessages.Command.xgettext_options,
        "--keyword=Wording:2",
        "--keyword=CountedWording:2,3",
    ]
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]

    def handle(self, *args: Any, **options: Any) -> None:
        ours = {"all": True, "no_location": True, "no_obsolete": True, "no_wrap": True}
        super().handle(*args, **options | ours | {"ignore_patterns": ["tests", "benchmarks"]})

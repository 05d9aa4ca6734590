from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from dashboard.catalog.sources import open_repository
from dashboard.commands.base import PirboardCommand
from dashboard.commands.launcher import Launcher, add_launch_options, sole_site
from dashboard.commands.options import (
    add_repository_options,
)
from dashboard.runs.branch import tracking
from runner import SetupError


class Command(PirboardCommand):
    help = "Serve a repository: the site, a worker and the scheduler."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_repository_options(parser, "the branch or commit to track")
        add_launch_options(parser)
        parser.add_argument("--public", action="store_true", help="viewing needs no sign-in")
        parser.add_argument(
            "--all-interfaces",
            action="store_true",
            help="let other hosts connect, at the address in PIRBOARD_URL (default: loopback only)",
        )

    def handle(self, **options: Any) -> None:
        if options["all_interfaces"] and not settings.SITE_URL:
            raise SetupError(
                "--all-interfaces needs PIRBOARD_URL, the address that others will use."
            )
        host = "0.0.0.0" if options["all_interfaces"] else "127.0.0.1"
        with sole_site(options["port"], host) as listener:
            repository = open_repository(options["repo"], options["rev"])
            launcher = Launcher(
                listener, options["python"], options["jobs"], options["public"], self.say
            )
            # Only once the worker is up, so that a wrong interpreter changes nothing.
            launcher.serve(ready=lambda _: tracking.serve(repository, options["rev"]))

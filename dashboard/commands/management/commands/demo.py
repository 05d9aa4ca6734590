from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from dashboard.commands.base import PirboardCommand
from dashboard.commands.demo_site import Demo
from dashboard.commands.launcher import Launcher, add_launch_options, sole_site


class Command(PirboardCommand):
    help = "Build a small example repository, really run its tests, and show the site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_launch_options(parser)

    def handle(self, **options: Any) -> None:
        with sole_site(options["port"]) as listener:
            demo = Demo.prepared(settings.HOME)
            launcher = Launcher(listener, options["python"], options["jobs"], True, self.say)
            launcher.serve(ready=demo.start)

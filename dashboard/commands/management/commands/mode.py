import shlex
from argparse import ArgumentParser
from typing import Any

from dashboard.commands.base import PirboardCommand
from dashboard.runs.modes import all_modes, define_mode, parse_mode, remove_mode
from runner import MODES, SetupError


class Command(PirboardCommand):
    help = "List the modes, or define one as a base mode plus flags."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="the mode to define or remove")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--base", help=f"one of {', '.join(MODES)}")
        action.add_argument("--remove", action="store_true", help="its results are kept")
        parser.add_argument(
            "--flag",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="an environment variable to set before Paddle is imported; repeatable",
        )

    def handle(self, name: str | None, base: str | None, flag: list[str], **options: Any) -> None:
        if name and base:
            define_mode(parse_mode(name, base, flag))
        elif name and options["remove"]:
            remove_mode(name)
        elif name or base or flag or options["remove"]:
            raise SetupError("Give a mode's name, with either --base or --remove.")
        for mode in all_modes().values():
            flags = shlex.join(f"{key}={value}" for key, value in mode.flags.items())
            recipe = "built in" if mode.name in MODES else f"{mode.base} {flags}".strip()
            self.say(f"{mode.name:<8} {recipe}")

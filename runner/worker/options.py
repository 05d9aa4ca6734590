"""Command-line options that the worker shares with the dashboard's commands."""

import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from runner.worker.protocol import MAX_SLOTS

MAX_TIMEOUT = 24 * 3600


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            raise ArgumentTypeError(f"must be a whole number from {lowest} to {highest}")
        return int(text)

    return parse


def add_executor_options(parser: ArgumentParser) -> None:
    add_python_option(parser)
    add_jobs_option(parser)


def add_python_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--python", default=sys.executable, help="an interpreter with Paddle (default: our own)"
    )


def add_jobs_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=whole_number(1, MAX_SLOTS),
        metavar="N",
        help="files to run at once (default: one for each card, or else each core)",
    )


def seconds(text: str) -> float:
    if not 0 < float(text) <= MAX_TIMEOUT:
        raise ArgumentTypeError(f"must be above 0 and at most {MAX_TIMEOUT}")
    return float(text)

"""Command-line options that the worker shares with the dashboard's commands."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

MAX_JOBS = 512


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            raise ArgumentTypeError(f"must be a whole number from {lowest} to {highest}")
        return int(text)

    return parse


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def add_executor_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--python", default=sys.executable, help="an interpreter with Paddle (default: our own)"
    )
    parser.add_argument(
        "--jobs",
        type=whole_number(1, MAX_JOBS),
        default=cores(),
        metavar="N",
        help="files to run at once (default: the number of cores)",
    )

"""Options that several commands take."""

from argparse import ArgumentParser
from pathlib import Path

from runner import MAX_SEED
from runner.worker.options import seconds, whole_number


def add_repo_option(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", required=True, help="a checkout, a bare repository or a URL")


def add_repository_options(parser: ArgumentParser, rev_help: str) -> None:
    add_repo_option(parser)
    parser.add_argument("--rev", default="HEAD", help=f"{rev_help} (default: HEAD)")


def add_modes_option(parser: ArgumentParser) -> None:
    parser.add_argument("--mode", action="append", default=[], help="repeatable (default: all)")


def add_timeout_option(parser: ArgumentParser) -> None:
    parser.add_argument("--timeout", type=seconds, metavar="S", help="seconds for each case")


def add_seed_option(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=whole_number(0, MAX_SEED), default=0, help="default: 0")


def add_json_option(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--json", type=Path, metavar="FILE", help=f"write {what} there")

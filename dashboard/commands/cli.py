"""The `pirboard` command. It imports late, so that a worker's host never sets Django up."""

import gc
import os
import sys
from io import TextIOWrapper

COMMANDS = {
    "demo": "show the site on a small example repository",
    "up": "serve a repository: the site, a worker and the scheduler",
    "run": "run tests in this terminal, and store the results",
    "debug": "run one case in the foreground, for pdb, gdb or a dump of its programs",
    "explain": "name the operator behind a diff between two modes",
    "check": "compare a pull request's tests with its base's",
    "bisect": "find the commit that broke a test, or grew its diff",
    "history": "read enabled modes and tolerances from git",
    "import": "store what another CI reported: ctest's output, or JUnit XML",
    "register": "choose the tests that progress is measured over",
    "mode": "list the modes, or define one",
    "link": "print a one-time sign-in link",
    "token": "make or revoke a worker's token",
    "worker": "take jobs from a dashboard",
    "doctor": "check this host's cards, sandbox, forking and modes",
    "track": "choose the repository and branch, for a site that `up` does not start",
    "scheduler": "recover lost jobs, follow the branch and start schedules (`up` starts one)",
    "backup": "write all data to one file",
    "restore": "read that file into an empty SQLite or PostgreSQL database",
}
USAGE = """\
usage: pirboard COMMAND [options]

{}

`pirboard COMMAND --help` gives the options. `pirboard help` adds Django's own commands."""
NEED_TABLES = {"createsuperuser", "changepassword"}  # Django's own; ours migrate by themselves


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a GBK terminal lacks some of the states' symbols
    match sys.argv[1:]:
        case [] | ["-h" | "--help"]:
            print(USAGE.format("\n".join(f"  {name:11}{job}" for name, job in COMMANDS.items())))
        case ["--version"]:
            from importlib.metadata import version

            print(f"pirboard {version('pirboard')}")
        case args:
            run(args)


def run(args: list[str]) -> None:
    from runner import SetupError
    from runner.text import printable

    try:
        dispatch(args)
    except SetupError as error:
        print(f"pirboard: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def dispatch(args: list[str]) -> None:
    match args:
        case ["worker", *options]:
            from runner.worker.command import work

            work(options)
        case ["doctor", *options]:
            from dashboard.commands.doctor import doctor

            doctor(options)
        case _:
            manage(args)


def manage(args: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands, load_command_class

    from dashboard import home
    from runner import SetupError

    if args[0] == "demo" or (args[0] == "link" and "--demo" in args):
        home.switch_to_demo()
    home.create()
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    gc.disable()  # an import makes little garbage, and none of it need be looked at again
    django.setup()
    gc.freeze()
    gc.enable()
    if args[0] not in {*get_commands(), "help"}:
        raise SetupError(f"There is no command '{args[0]}'. `pirboard --help` lists them.")
    if args[0] == "check" and "--deploy" not in args:  # which is Django's own
        load_command_class("dashboard.commands", "check_change").run_from_argv(["pirboard", *args])
        return
    if args[0] in NEED_TABLES:
        from dashboard.commands.base import migrate

        migrate()
    execute_from_command_line(["pirboard", *args])

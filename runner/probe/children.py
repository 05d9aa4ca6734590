"""Watches the programs that a case runs in child processes.

A fork has our hooks already. A Python that `subprocess` starts gets them from `child_site`. Each
appends what it saw to one file. Any other child may have run a program that nobody saw.
"""

from __future__ import annotations

import json
import multiprocessing.util
import os
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import evidence, tree
from .hooks import Function, wrap

REPORT_FILE = os.path.expanduser("~/.pirboard-children")
VARIABLE = "PIRBOARD_CHILD"  # child_site reads it
CHILD_SITE = str(Path(__file__).with_name("child_site"))
REPORTED = ("ran", "changed", "finished", "fetched", "answered")
NOT_CALLERS = (os.path.dirname(__file__), os.path.join(sysconfig.get_path("stdlib"), ""))

_report_file = ""
_case_process = 0
_last_report = ""
_started = 0  # children that may run a program


def install() -> None:
    wrap(subprocess.Popen, "__init__", _popen)
    wrap(os, "system", _unwatched)
    wrap(multiprocessing.util, "spawnv_passfds", _unwatched)


def begin() -> None:
    global _report_file, _case_process, _started
    _case_process, _started = os.getpid(), 0
    _report_file = REPORT_FILE


def begin_in_child(config: dict[str, str]) -> None:
    global _report_file
    _report_file, evidence.current.wrong_mode = config["file"], config["wrong_mode"]


def report() -> None:
    """Call it after each program. A child may end at any time, so it writes at once."""
    global _last_report
    if _report_file and os.getpid() != _case_process:
        line = json.dumps({name: sorted(getattr(evidence.current, name)) for name in REPORTED})
        if line != _last_report:
            _last_report = line
            with suppress(OSError), open(_report_file, "a") as file:
                file.write(f"{line}\n")


def end() -> None:
    """Add the children's evidence to the case's."""
    seen, reports = evidence.current, []
    with suppress(OSError, ValueError):
        reports = [json.loads(line) for line in Path(_report_file).read_text().splitlines()]
        os.unlink(_report_file)
    for each in reports:
        for name in REPORTED:
            getattr(seen, name).update(each.get(name, ()))
    watched = sum(not each for each in reports)  # each writes an empty report as it starts
    seen.asked |= bool(seen.ran) or _started > watched


def _may_run_programs(command: Any) -> bool:
    """Any Python, and whatever the test starts itself. Libraries only ask `uname` and the like."""
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(NOT_CALLERS):
        frame = frame.f_back
    return "python" in str(command) or bool(frame and tree.is_test_code(frame.f_code.co_filename))


def _unwatched(original: Function, command: Any, *args: Any) -> Any:
    global _started
    _started += _may_run_programs(command)
    return original(command, *args)


def _popen(original: Function, process: Any, *args: Any, **kwargs: Any) -> Any:
    global _started
    if _report_file and len(args) < 2 and _may_run_programs(args or kwargs.get("args")):
        _started += 1
        variables = dict(os.environ if kwargs.get("env") is None else kwargs["env"])
        path = [CHILD_SITE, *filter(None, [variables.get("PYTHONPATH")])]
        config = {"file": _report_file, "wrong_mode": evidence.current.wrong_mode}
        ours = {"PYTHONPATH": os.pathsep.join(map(str, path)), VARIABLE: json.dumps(config)}
        kwargs["env"] = {**variables, **ours}
    return original(process, *args, **kwargs)

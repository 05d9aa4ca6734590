"""Lines of JSON: commands come in on what was standard input, and events go out on a pipe."""

from __future__ import annotations

import json
import os
from typing import Any, Iterator, TextIO

_events: TextIO
_commands: TextIO
_owner = 0


def connect(events: int) -> None:
    global _events
    os.set_inheritable(events, False)
    _events = os.fdopen(events, "w")
    take_over()


def listen() -> None:
    global _commands
    _commands = os.fdopen(os.dup(0))
    # A test that reads its input must not eat our commands.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def take_over() -> None:
    global _owner
    _owner = os.getpid()


def send(event: str, **fields: Any) -> None:
    if os.getpid() != _owner:
        os._exit(0)  # a process that the test forked has run on into our code
    # The first newline ends whatever a killed child left half written.
    _events.write("\n" + json.dumps({"event": event, **fields}) + "\n")
    _events.flush()


def commands() -> Iterator[dict[str, Any]]:
    return map(json.loads, iter(_commands.readline, ""))

from collections.abc import Iterable
from dataclasses import dataclass, field
from threading import Lock

from runner import (
    Environment,
    EnvironmentChanged,
    Mode,
    Placement,
    probe_again,
    probe_environment,
    wordings,
)
from runner.worker.protocol import environment_key


@dataclass
class Interpreter:
    """A probed environment, which runs a mode's self-check before its first job."""

    environment: Environment
    checked: list[Mode]
    lock: Lock = field(default_factory=Lock)

    @classmethod
    def probe(cls, python: str, modes: Iterable[Mode], placement: Placement) -> "Interpreter":
        checked = list(modes)
        return cls(probe_environment(python, checked, placement), checked)

    @property
    def key(self) -> str:
        return environment_key(self.environment)

    def ready_for(self, modes: list[Mode], placement: Placement) -> Environment:
        with self.lock:
            if new := [mode for mode in modes if mode not in self.checked]:
                probed = probe_again(self.environment, new, placement)
                if environment_key(probed) != self.key:
                    raise EnvironmentChanged(wordings.ENVIRONMENT_CHANGED())
                self.environment.unavailable = self.environment.unavailable | probed.unavailable
                self.checked += new
        return self.environment

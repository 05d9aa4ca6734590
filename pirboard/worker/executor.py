"""One job from claim to finish. Celery's task and `pirboard run` both come here."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from pirboard.runner import Environment, Mode, SetupError, execute, probe_environment
from pirboard.worker.protocol import Assignment, Dashboard, Ending, environment_key
from pirboard.worker.reporter import Reporter
from pirboard.worker.trees import TreeCache

logger = logging.getLogger(__name__)


@dataclass
class Interpreter:
    """A probed environment, which runs a mode's self-check before its first job."""

    environment: Environment
    checked: list[Mode] = field(default_factory=list)

    @classmethod
    def probe(cls, python: str, modes: Iterable[Mode]) -> "Interpreter":
        checked = list(modes)
        return cls(probe_environment(python, checked), checked)

    def ready_for(self, modes: list[Mode]) -> Environment:
        if new := [mode for mode in modes if mode not in self.checked]:
            probed = probe_environment(self.environment.interpreter, new)
            if environment_key(probed) != environment_key(self.environment):
                raise SetupError("The interpreter has changed since this worker started.")
            self.environment.unavailable.update(probed.unavailable)
            self.checked += new
        return self.environment


@dataclass
class Executor:
    dashboard: Dashboard
    interpreter: Interpreter
    trees: TreeCache
    stopping: Callable[[], bool]

    def take(self, job: int) -> None:
        if self.stopping() or not (assignment := self.dashboard.claim(job)):
            return
        ending = partial(Ending, attempt=assignment.lease.attempt)
        try:
            self.run(assignment)
        except Exception as error:
            logger.error(
                "Job %s failed: %s", job, error, exc_info=not isinstance(error, SetupError)
            )
            self.dashboard.finish(job, ending(status="failed", error=str(error) or repr(error)))
        else:
            self.dashboard.finish(job, ending(status="released" if self.stopping() else "done"))

    def run(self, assignment: Assignment) -> None:
        lease, spec = assignment.lease, assignment.spec
        with Reporter(self.dashboard, lease) as reporter:
            tree = self.trees.get(assignment.tree, partial(self.dashboard.download_tree, lease))
            environment = self.interpreter.ready_for(spec.modes)
            for event in execute(
                spec, tree, environment, lambda: self.stopping() or not reporter.held
            ):
                reporter.add(event)

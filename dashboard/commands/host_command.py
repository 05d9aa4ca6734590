"""What the commands that run tests themselves have in common."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any

from dashboard.commands.base import PirboardCommand
from dashboard.commands.children import interrupt_on_stop_signals
from dashboard.runs.modes import built_in_among
from runner import Environment, Mode
from runner.worker.host import Host
from runner.worker.slots import Slot

CheckedHost = Callable[[list[Mode]], tuple[Environment, list[Slot]]]


class HostCommand(PirboardCommand):
    """Starts the self-check first, since it takes about as long as all the other preparation."""

    def execute(self, *args: Any, **options: Any) -> None:
        interrupt_on_stop_signals()
        self._host: Future[Host] = Future()
        # A daemon, so that a mistyped name is refused without waiting for Paddle.
        Thread(target=self._probe, args=[options], daemon=True).start()
        super().execute(*args, **options)

    def checked_host(self, modes: list[Mode]) -> tuple[Environment, list[Slot]]:
        return self._host.result().of_one_kind(modes)

    def modes_to_check(self, options: dict[str, Any]) -> list[Mode]:
        return built_in_among(options["mode"])

    def _probe(self, options: dict[str, Any]) -> None:
        try:
            modes = self.modes_to_check(options)
            self._host.set_result(Host.probe([options["python"]], modes, options["jobs"]))
        except Exception as error:
            self._host.set_exception(error)

"""A machine's slots, and the environments that each of them has."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from threading import Lock

from runner import Environment, Mode
from runner.pool import cores
from runner.worker.cards import discover
from runner.worker.interpreter import Interpreter
from runner.worker.protocol import Card, Presence
from runner.worker.slots import Slot, deal


class Host:
    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots
        self._busy: set[int] = set()
        self._lock = Lock()

    @classmethod
    def probe(cls, pythons: Sequence[str], modes: list[Mode], jobs: int | None) -> "Host":
        """By default there is a slot for each card or, if Paddle uses none, for each core."""
        cards = discover()
        one_of_each = {kind(card): card for card in reversed(cards)}

        @cache
        def on(model: tuple[str, int | None] | None) -> dict[str, Interpreter]:
            placement = Slot(0, one_of_each.get(model))
            probed = [Interpreter.probe(python, modes, placement) for python in pythons]
            return {interpreter.key: interpreter for interpreter in probed}

        def uses_gpu(model: tuple[str, int | None] | None) -> bool:
            return any(each.environment.platform.device != "cpu" for each in on(model).values())

        used = [card for card in cards if uses_gpu(kind(card))]
        cardless = next(iter(one_of_each), None)  # any probe will do where no card is used
        slots = deal(used, jobs or len(used) or (1 if uses_gpu(cardless) else cores()))
        for slot in slots:
            slot.interpreters = on(kind(slot.card) or cardless)
        return cls(slots)

    @property
    def environments(self) -> dict[str, Environment]:
        return {key: each.environment for s in self.slots for key, each in s.interpreters.items()}

    def of_one_kind(self, modes: list[Mode]) -> tuple[Environment, list[Slot]]:
        """One environment and its slots, since a run in the terminal never mixes kinds of card."""
        key = next(iter(self.environments))
        slots = [slot for slot in self.slots if key in slot.interpreters]
        return slots[0].interpreters[key].ready_for(modes, slots[0]), slots

    def presence(self, problem: str) -> Presence:
        return Presence(
            host=socket.gethostname(),
            environments=list(self.environments.values()),
            slots=[slot.facts() for slot in self.slots],
            problem=problem,
        )

    @contextmanager
    def free_slot(self, key: str) -> Iterator[Slot | None]:
        """Reserve a free slot that has this environment, on the least busy card."""
        with self._lock:
            free = [s for s in self.slots if key in s.interpreters and s.number not in self._busy]
            slot = min(free, key=lambda slot: len(slot.tenants.sharing), default=None)
            taken = {slot.number} if slot else set()
            self._busy |= taken
        try:
            yield slot
        finally:
            with self._lock:
                self._busy -= taken


def kind(card: Card | None) -> tuple[str, int | None] | None:
    """What makes cards alike. They give one platform, so one of them is probed for all."""
    return (card.name, card.memory_mb) if card else None

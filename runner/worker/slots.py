"""Room for one job at a time, on a card or on the CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Condition

from runner import Placement
from runner.worker.interpreter import Interpreter
from runner.worker.protocol import Card, SlotFacts

# CUDA takes about 600 MB for each process, outside Paddle's cap, and a slot has its next one ready.
CONTEXT_MB = 2 * 600
MIN_CAP_MB = 256


@dataclass
class Tenants:
    """The slots on one card. One that wants it alone lets the others finish, and none start."""

    sharing: set[int] = field(default_factory=set)
    wanting: list[int] = field(default_factory=list)  # the first has it once nobody shares it
    changed: Condition = field(default_factory=Condition)

    def enter(self, slot: int, cancelled: Callable[[], bool]) -> None:
        with self.changed:
            self._wait(lambda: not self.wanting or cancelled())
            self.sharing.add(slot)

    def take_alone(self, slot: int, cancelled: Callable[[], bool]) -> None:
        with self.changed:
            self.sharing.discard(slot)  # or two that both ran out would wait for each other
            if slot not in self.wanting:
                self.wanting.append(slot)
            self.changed.notify_all()
            self._wait(lambda: (not self.sharing and self.wanting[0] == slot) or cancelled())

    def leave(self, slot: int) -> None:
        with self.changed:
            self.sharing.discard(slot)
            self.wanting[:] = [other for other in self.wanting if other != slot]
            self.changed.notify_all()

    def _wait(self, done: Callable[[], bool]) -> None:
        while not done():
            self.changed.wait(0.5)


@dataclass
class Slot(Placement):
    number: int
    card: Card | None = None
    cap_mb: int = 0
    tenants: Tenants = field(default_factory=Tenants)
    interpreters: dict[str, Interpreter] = field(default_factory=dict)  # by key
    alone: bool = False
    host_slots: int = 1

    def variables(self) -> dict[str, str]:
        if not self.card:
            return {}
        return {
            "CUDA_DEVICE_ORDER": "PCI_BUS_ID",  # NVML's
            "CUDA_VISIBLE_DEVICES": str(self.card.index),
            "FLAGS_gpu_memory_limit_mb": str(0 if self.alone else self.cap_mb),
        }

    def take_card(self, cancelled: Callable[[], bool]) -> None:
        self.tenants.take_alone(self.number, cancelled)
        self.alone = True

    @contextmanager
    def occupied(self, cancelled: Callable[[], bool]) -> Iterator[None]:
        self.tenants.enter(self.number, cancelled)
        try:
            yield
        finally:
            self.alone = False
            self.tenants.leave(self.number)

    def facts(self) -> SlotFacts:
        return SlotFacts(card=self.card, cap_mb=self.cap_mb, environments=list(self.interpreters))


def deal(cards: list[Card], count: int) -> list[Slot]:
    """Make `count` slots, spread over the cards. Slots that share a card split its memory."""
    if not cards:
        return [Slot(number, host_slots=count) for number in range(count)]
    slots = []
    for place, card in enumerate(cards):
        numbers, tenants = range(place, count, len(cards)), Tenants()
        cap = _cap(card, len(numbers))
        slots += [Slot(number, card, cap, tenants, host_slots=count) for number in numbers]
    return sorted(slots, key=lambda slot: slot.number)


def _cap(card: Card, sharing: int) -> int:
    """0 means none: a card that one slot has alone, or whose memory is not known."""
    if sharing < 2 or card.memory_mb is None:
        return 0
    return max(card.memory_mb // sharing - CONTEXT_MB, MIN_CAP_MB)

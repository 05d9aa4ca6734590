"""Finds a host's cards through NVML, which unlike CUDA takes no memory on them."""

import os
from contextlib import suppress

import pynvml

from runner import SetupError
from runner.worker.protocol import Card


def discover() -> list[Card]:
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:  # no driver
        return []
    try:
        by_uuid = dict(map(describe, range(pynvml.nvmlDeviceGetCount())))
    except pynvml.NVMLError as error:
        raise SetupError(f"NVML cannot describe the cards: {error}.") from None
    finally:
        pynvml.nvmlShutdown()
    return visible(by_uuid, os.environ.get("CUDA_VISIBLE_DEVICES"))


def describe(index: int) -> tuple[str, Card]:
    handle = pynvml.nvmlDeviceGetHandleByIndex(index)
    try:
        memory = pynvml.nvmlDeviceGetMemoryInfo(handle).total // 2**20
    except pynvml.NVMLError:  # a card that shares the host's memory, or one in a MIG container
        memory = None
    card = Card(index=index, name=pynvml.nvmlDeviceGetName(handle), memory_mb=memory)
    with suppress(pynvml.NVMLError):
        card.capability = pynvml.nvmlDeviceGetCudaComputeCapability(handle)
    return pynvml.nvmlDeviceGetUUID(handle), card


def visible(by_uuid: dict[str, Card], chosen: str | None) -> list[Card]:
    """The cards that CUDA_VISIBLE_DEVICES names, by number or UUID. Empty or -1 names none."""
    if chosen is None:
        return list(by_uuid.values())
    cards = {}
    for word in filter(None, map(str.strip, chosen.split(","))):
        if word == "-1":
            break
        found = [
            card
            for uuid, card in by_uuid.items()
            if word == str(card.index) or uuid.lower().startswith(word.lower())
        ]
        if len(found) != 1:
            raise SetupError(f"'{word}' in CUDA_VISIBLE_DEVICES does not name one whole card.")
        cards[found[0].index] = found[0]
    return list(cards.values())

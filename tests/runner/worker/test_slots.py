"""Cards and slots. No test here has a card: these are the decisions that are made about them."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pynvml
import pytest

from runner import SetupError
from runner.worker import host
from runner.worker.cards import visible
from runner.worker.protocol import Card
from runner.worker.slots import deal
from tests.support.system import eventually

CARDS = [Card(index=index, name="A100", memory_mb=40_000) for index in range(3)]
BY_UUID = dict(zip(["GPU-aa1", "GPU-aa2", "GPU-b"], CARDS, strict=True))


@pytest.mark.parametrize(
    "chosen, indexes",
    [(None, [0, 1, 2]), ("", []), ("-1", []), ("2, 0,", [2, 0]), ("gpu-B,2,GPU-aa2", [2, 1])],
)
def test_cuda_visible_devices_chooses_the_cards(chosen, indexes):
    assert [card.index for card in visible(BY_UUID, chosen)] == indexes


@pytest.mark.parametrize("chosen", ["3", "GPU-aa", "MIG-b"])
def test_a_card_that_is_not_there_is_refused(chosen):
    with pytest.raises(SetupError, match=chosen):
        visible(BY_UUID, chosen)


def test_only_slots_that_share_a_card_get_a_cap():
    variables = [slot.variables() for slot in deal(CARDS, 4)]
    assert [each["CUDA_VISIBLE_DEVICES"] for each in variables] == ["0", "1", "2", "0"]
    assert [each["FLAGS_gpu_memory_limit_mb"] for each in variables] == ["18800", "0", "0", "18800"]
    assert [slot.card.index for slot in deal(CARDS, 2)] == [0, 1]


def test_a_paddle_that_uses_no_card_gets_none(monkeypatch):
    monkeypatch.setattr(host, "discover", lambda: CARDS)
    presence = host.Host.probe([sys.executable], [], jobs=2).presence("")
    assert [slot.card for slot in presence.slots] == [None, None]
    assert [environment.platform.name for environment in presence.environments] == ["cpu"]


def test_taking_a_card_waits_for_its_other_job_and_lifts_the_cap():
    greedy, other = deal(CARDS[:1], 2)
    with ThreadPoolExecutor() as pool, greedy.occupied(bool):
        with other.occupied(bool):
            taking = pool.submit(greedy.take_card, bool)
            eventually(lambda: greedy.tenants.wanting)
            assert not greedy.alone
        taking.result()
        assert greedy.variables()["FLAGS_gpu_memory_limit_mb"] == "0"
    assert greedy.variables()["FLAGS_gpu_memory_limit_mb"] == "18800"


def test_a_slot_that_has_the_card_is_never_joined_and_none_waits_for_ever():
    using, never = set(), Event()

    def work(slot):
        dice = random.Random(slot.number)
        for _ in range(50):
            with slot.occupied(bool):
                if alone := dice.random() < 0.3:
                    slot.take_card(bool)
                using.add(slot.number)
                never.wait(dice.random() / 1000)
                assert not alone or using == {slot.number}
                using.remove(slot.number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, deal(CARDS[:1], 4)))


def test_a_card_whose_memory_is_not_reported_is_still_used(monkeypatch):
    def refuse(handle):
        raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)

    answers = {"Init": None, "Shutdown": None, "DeviceGetCount": 1, "DeviceGetHandleByIndex": 0}
    for name, answer in (answers | {"DeviceGetName": "GB10", "DeviceGetUUID": "GPU-a"}).items():
        monkeypatch.setattr(pynvml, f"nvml{name}", lambda *_, answer=answer: answer)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetMemoryInfo", refuse)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    slots = deal(host.discover(), 2)
    assert [(s.card.name, s.card.memory_mb, s.cap_mb) for s in slots] == [("GB10", None, 0)] * 2

"""What `pirboard doctor` says of a host. It probes the host just as a worker does."""

import shutil
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from runner import MODES, Environment, Mode, SetupError, probe_environment
from runner.worker.cards import discover
from runner.worker.host import kind
from runner.worker.protocol import Card
from runner.worker.slots import Slot


class Diagnosis(NamedTuple):
    # A limit is normal for this host or build. A problem is something to fix.
    level: Literal["ok", "limit", "problem"]
    text: str
    advice: str = ""


Section = tuple[str, Iterable[Diagnosis]]  # with its title


def host_sections(pythons: list[str], modes: list[Mode]) -> Iterator[Section]:
    try:
        cards = discover()
    except SetupError as error:
        cards = []
        advice = "A worker will not start. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES."
        yield "Cards", [Diagnosis("problem", str(error), advice)]
    else:
        yield "Cards", of_cards(cards)
    one_of_each: list[Card | None] = list({kind(card): card for card in reversed(cards)}.values())
    for python in pythons:
        for card in one_of_each or [None]:
            title = f"{python} on card {card.index}" if card else python
            yield title, of_interpreter(python, card, modes)


def of_cards(cards: list[Card]) -> Iterator[Diagnosis]:
    for card in cards:
        memory = "memory not reported" if card.memory_mb is None else f"{card.memory_mb:,} MB"
        yield Diagnosis("ok", f"Card {card.index}: {card.name}, {memory}.")
    if not cards:
        yield Diagnosis(
            "limit",
            "No card is visible, so tests run on the CPU.",
            "If this host has one, check `nvidia-smi` and CUDA_VISIBLE_DEVICES. "
            "A container needs `--gpus all`.",
        )


def of_interpreter(python: str, card: Card | None, modes: list[Mode]) -> Iterator[Diagnosis]:
    try:
        environment = probe_environment(python, modes, Slot(0, card))
    except SetupError as error:
        advice = "Install Paddle and numpy in it, or name another interpreter with --python."
        yield Diagnosis("problem", str(error), advice)
        return
    yield from of_device(environment, card)
    yield of_sandbox(environment)
    yield of_forking(environment)
    for mode in modes:
        yield from of_mode(environment, mode)


def of_device(environment: Environment, card: Card | None) -> Iterator[Diagnosis]:
    build, platform = environment.build, environment.platform
    text = f"Paddle {build.paddle} on {platform.name}, Python {build.python}, numpy {build.numpy}."
    if card and platform.device == "cpu":
        advice = "It does not use the card. Install paddlepaddle-gpu for this driver's CUDA."
        yield Diagnosis("problem", text, advice)
    else:
        yield Diagnosis("ok", text)
    if platform.cuda and not shutil.which("nvcc"):
        yield Diagnosis(
            "limit",
            "nvcc is not on PATH, so tests that ask it for CUDA's version skip themselves.",
            "Add CUDA's bin folder to PATH.",
        )


def of_sandbox(environment: Environment) -> Diagnosis:
    if environment.sandbox:
        return Diagnosis("ok", "Tests run in a sandbox, with the network off.")
    network = "off" if environment.network_off else "ON"
    return Diagnosis(
        "problem",
        f"Tests run without a sandbox, with the network {network}. {environment.why_no_sandbox}",
        "Install bubblewrap, and allow unprivileged user namespaces. "
        "Until then this host gets no code from a pull request.",
    )


def of_forking(environment: Environment) -> Diagnosis:
    if environment.can_fork:
        return Diagnosis("ok", "Paddle is imported once, and forked for each case.")
    return Diagnosis(
        "limit",
        "Paddle does not work in a fork here, so each case imports it again.",
        "Results are the same, but slower. More --jobs hide some of the cost.",
    )


def of_mode(environment: Environment, mode: Mode) -> Iterator[Diagnosis]:
    if reason := environment.unavailable.get(mode.name):
        yield of_unavailable(environment, mode, f"{mode.name} is unavailable. {reason}")
        return
    yield Diagnosis("ok", f"{mode.name} passed its self-check.")
    for name, reason in environment.unavailable.items():
        if name.startswith(f"{mode.name}/"):
            yield of_unavailable(environment, mode, f"{name} is unavailable. {reason}")


def of_unavailable(environment: Environment, mode: Mode, text: str) -> Diagnosis:
    if mode.base == "cinn" and not environment.platform.cinn:
        return Diagnosis(
            "limit", text, "It needs a card, and a Linux build of paddlepaddle-gpu 3 with CINN."
        )
    if mode.base in ("legacy", "pt") and environment.default_mode == "pir":
        return Diagnosis(
            "limit", text, "Paddle 3 keeps only part of the old IR. Paddle 2.6 has all of it."
        )
    if mode.name not in MODES:
        return Diagnosis("problem", text, "`pirboard mode` lists its flags, and can remove it.")
    if mode.base == "cinn":
        advice = "CINN compiles with NVRTC, and needs CUDA's headers. Try setting CUDA_PATH."
        return Diagnosis("problem", text, advice)
    return Diagnosis("problem", text, "Try an official wheel, with a numpy of the same age.")

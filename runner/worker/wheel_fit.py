"""Whether an unpacked wheel fits a worker. Each function gives the reason why not, or nothing."""

import re
from pathlib import Path

from runner.records import Platform
from runner.worker import wordings
from runner.worker.protocol import Card


def python_misfit(folder: Path, python: str) -> str:
    """Otherwise the import would fail with an undefined symbol, which names no cause."""
    tags = found_in(folder, "paddle*.dist-info/WHEEL", r"^Tag: cp(\d)(\d+)-cp")
    versions = sorted({".".join(tag) for tag in tags})
    host = ".".join(python.split(".")[:2])
    if not versions or host in versions:
        return ""
    return wordings.OTHER_PYTHON(wheel=", ".join(versions), host=host)


def card_misfit(folder: Path, card: Card | None) -> str:
    """A kernel runs on cards of its own major version, from its minor version up."""
    lists = found_in(folder, "paddle/version/__init__.py", r"^compiled_cuda_archs *= *\[(.*)\]")
    built = [divmod(int(arch), 10) for arch in re.findall(r"\d{2,3}", "".join(lists))]
    if not (built and card and card.capability):
        return ""
    major, minor = card.capability
    if any(arch[0] == major and arch[1] <= minor for arch in built):
        return ""
    names = ", ".join(f"{arch[0]}.{arch[1]}" for arch in built)
    return wordings.OTHER_CARDS(wheel=names, card=card.name, host=f"{major}.{minor}")


def platform_misfit(built: Platform, host: Platform) -> str:
    """The wheel uses the interpreter's CUDA libraries, which serve a whole major version."""
    if without_minor_cuda(built.name) == without_minor_cuda(host.name):
        return ""
    return wordings.OTHER_PLATFORM(wheel=built.name, host=host.name)


def without_minor_cuda(name: str) -> str:
    return re.sub(r"(, CUDA \d+)[.\d]*", r"\1", name)


def found_in(folder: Path, glob: str, pattern: str) -> list[str]:
    """Read as text, since none of a wheel's code may run outside the sandbox."""
    found = []
    for path in filter(Path.is_file, folder.glob(glob)):
        with path.open(errors="replace") as file:
            found += re.findall(pattern, file.read(100_000), re.M)
    return found

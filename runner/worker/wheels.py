"""A build of Paddle, laid over an interpreter's own. Installing it runs none of its code."""

import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import httpx

from runner import Environment, Placement, SetupError, probe_again
from runner.worker.interpreter import Interpreter
from runner.worker.protocol import Wheel
from runner.worker.trees import TreeCache

MAX_BYTES = 16 * 2**30  # packed or not; Paddle's GPU build unpacks to about 4 GB


class BadWheel(SetupError):
    """Trying again would not help."""


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def shown(source: str) -> str:
    """Without the parts of a URL that may hold a secret."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", source) if is_url(source) else source


@dataclass
class Overlay(Placement):
    placement: Placement
    folder: Path

    def variables(self) -> dict[str, str]:
        return self.placement.variables() | {"PYTHONPATH": str(self.folder)}

    def take_card(self, cancelled: Callable[[], bool]) -> None:
        self.placement.take_card(cancelled)


class WheelCache(TreeCache):
    keep = 4

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.verified: dict[Path, Interpreter] = {}

    @contextmanager
    def over(
        self, host: Interpreter, wheel: Wheel, placement: Placement
    ) -> Iterator[tuple[Interpreter, Placement]]:
        name = f"{host.key} {wheel.commit} {wheel.source} {stamp(wheel.source)}"
        with self.use(name, partial(download, wheel.source)) as folder:
            overlay = Overlay(placement, folder)
            if folder not in self.verified:
                link_cuda(host.environment, folder)
                self.verified[folder] = Interpreter(verify(host.environment, wheel, overlay), [])
            yield self.verified[folder], overlay

    def extract(self, archive: BinaryIO, folder: Path) -> None:
        try:
            with zipfile.ZipFile(archive) as wheel:
                ours = [entry for entry in wheel.infolist() if entry.filename.startswith("paddle")]
                if "paddle/__init__.py" not in wheel.namelist():
                    raise BadWheel("The wheel does not hold Paddle.")
                if sum(entry.file_size for entry in ours) > MAX_BYTES:
                    raise BadWheel(f"The wheel unpacks to more than {MAX_BYTES // 2**30} GB.")
                wheel.extractall(folder, ours)
        except (zipfile.BadZipFile, zlib.error) as error:
            raise BadWheel(f"The wheel cannot be unpacked: {error}.") from None


def stamp(source: str) -> int:
    with suppress(OSError):
        return 0 if is_url(source) else os.stat(source).st_mtime_ns
    return 0


def download(source: str, into: BinaryIO) -> None:
    if not is_url(source):
        if not os.path.isfile(source):
            raise BadWheel(f"There is no wheel at {source}.")
        with open(source, "rb") as file:
            return shutil.copyfileobj(file, into)
    try:
        with httpx.stream("GET", source, follow_redirects=True, timeout=60) as response:
            if not response.is_success:
                kind = BadWheel if response.status_code in (401, 403, 404, 410) else SetupError
                raise kind(f"{shown(source)} answered {response.status_code}.")
            for chunk in response.iter_bytes():
                into.write(chunk)
                if into.tell() > MAX_BYTES:
                    raise BadWheel(f"The wheel is larger than {MAX_BYTES // 2**30} GB.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SetupError(f"Cannot download {shown(source)}: {error}") from None


def link_cuda(host: Environment, folder: Path) -> None:
    """A GPU build looks for CUDA's libraries beside itself."""
    if (libraries := Path(host.packages, "nvidia")).is_dir():
        with suppress(FileExistsError):
            (folder / "nvidia").symlink_to(libraries)


def verify(host: Environment, wheel: Wheel, overlay: Overlay) -> Environment:
    widened = host.model_copy(deep=True)
    if widened.sandbox:
        widened.sandbox.shared.append(str(overlay.folder))
    try:
        built = probe_again(widened, [], overlay)
    except SetupError as error:
        raise BadWheel(f"With the wheel for {wheel.commit[:10]}, {error}") from None
    if built.build.commit != wheel.commit:
        raise BadWheel(
            f"The wheel for {wheel.commit[:10]} was built from {built.build.commit[:10]} instead."
        )
    if built.platform != host.platform:
        raise BadWheel(f"The wheel runs on {built.platform.name}, not {host.platform.name}.")
    return built

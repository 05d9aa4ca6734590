"""A build of Paddle, laid over an interpreter's own. Installing it runs none of its code."""

import fcntl
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import httpx

from runner import Environment, Placement, SetupError, probe_again
from runner.worker import wordings
from runner.worker.interpreter import Interpreter
from runner.worker.protocol import Card, Wheel
from runner.worker.slots import Slot
from runner.worker.trees import TreeCache, locked
from runner.worker.wheel_fit import card_misfit, platform_misfit, python_misfit

MAX_BYTES = 16 * 2**30  # packed or not; Paddle's GPU build unpacks to about 4 GB


class BadWheel(SetupError):
    """A wheel that is wrong, so that trying again would not help."""


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def without_secrets(source: str) -> str:
    """A URL without its user, password and query. A path stays as it is."""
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
        self, host: Interpreter, wheel: Wheel, slot: Slot
    ) -> Iterator[tuple[Interpreter, Placement]]:
        """Unpack and verify the wheel. Yields the interpreter and placement that use it."""
        with ExitStack() as using:
            fetch = partial(download, wheel.source)
            folder = using.enter_context(self.use(cache_name(host, wheel), fetch))
            overlay = Overlay(slot, folder)
            if folder not in self.verified:
                link_cuda(host.environment, folder)
                built = probe(host.environment, wheel, overlay, slot.card)
                if (commit := built.build.commit) != wheel.commit:
                    using.close()
                    # The dashboard may now ask for it by that commit, and it takes long to fetch.
                    self.rename(folder, cache_name(host, Wheel(source=wheel.source, commit=commit)))
                    raise BadWheel(wordings.OTHER_COMMIT(wanted=wheel.commit[:10], commit=commit))
                self.verified[folder] = Interpreter(built, [])
            yield self.verified[folder], overlay

    def rename(self, folder: Path, name: str) -> None:
        """Unless a job is using the folder, or the name is taken."""
        now = fcntl.LOCK_EX | fcntl.LOCK_NB
        with suppress(OSError), locked(self.folder, now), locked(folder, now):
            folder.rename(self.path_of(name))

    def extract(self, archive: BinaryIO, folder: Path) -> None:
        try:
            with zipfile.ZipFile(archive) as wheel:
                ours = [entry for entry in wheel.infolist() if entry.filename.startswith("paddle")]
                if "paddle/__init__.py" not in wheel.namelist():
                    raise BadWheel(wordings.NOT_PADDLE())
                if sum(entry.file_size for entry in ours) > MAX_BYTES:
                    raise BadWheel(wordings.TOO_LARGE(gigabytes=MAX_BYTES // 2**30))
                wheel.extractall(folder, ours)
        except (zipfile.BadZipFile, zlib.error) as error:
            raise BadWheel(wordings.CORRUPT(cause=error)) from None


def cache_name(host: Interpreter, wheel: Wheel) -> str:
    is_file = not is_url(wheel.source) and os.path.isfile(wheel.source)
    modified = os.stat(wheel.source).st_mtime_ns if is_file else 0
    return f"{host.key} {wheel.commit} {wheel.source} {modified}"


def download(source: str, into: BinaryIO) -> None:
    if not is_url(source):
        if not os.path.isfile(source):
            raise BadWheel(wordings.NO_FILE(path=source))
        with open(source, "rb") as file:
            return shutil.copyfileobj(file, into)
    address = without_secrets(source)
    try:
        with httpx.stream("GET", source, follow_redirects=True, timeout=60) as response:
            if not response.is_success:
                kind = BadWheel if response.status_code in (401, 403, 404, 410) else SetupError
                raise kind(wordings.ANSWERED(address=address, status=response.status_code))
            for chunk in response.iter_bytes():
                into.write(chunk)
                if into.tell() > MAX_BYTES:
                    raise BadWheel(wordings.TOO_LARGE(gigabytes=MAX_BYTES // 2**30))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SetupError(wordings.CANNOT_DOWNLOAD(address=address, cause=error)) from None


def link_cuda(host: Environment, folder: Path) -> None:
    """A GPU build looks for CUDA's libraries beside itself."""
    if (libraries := Path(host.packages, "nvidia")).is_dir():
        with suppress(FileExistsError):
            (folder / "nvidia").symlink_to(libraries)


def probe(host: Environment, wheel: Wheel, overlay: Overlay, card: Card | None) -> Environment:
    """Raises if the wheel does not fit this worker."""
    folder = overlay.folder
    if misfit := python_misfit(folder, host.build.python) or card_misfit(folder, card):
        raise BadWheel(misfit)
    widened = host.model_copy(deep=True)
    if widened.sandbox:
        widened.sandbox.shared.append(str(folder))
    try:
        built = probe_again(widened, [], overlay)
    except SetupError as error:
        raise BadWheel(wordings.DOES_NOT_START(wanted=wheel.commit[:10], cause=error)) from None
    if misfit := platform_misfit(built.platform, host.platform):
        raise BadWheel(misfit)
    return built

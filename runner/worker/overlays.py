"""A change to Paddle's Python, laid over a private copy of a build. None of it runs here."""

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runner import Environment, Placement, SetupError
from runner.worker import wordings
from runner.worker.protocol import ChangedFile
from runner.worker.trees import TreeCache
from runner.worker.wheels import Overlay


class NeedsBuild(SetupError):
    """A change that cannot be laid over this build, so that trying again would not help."""


class OverlayCache(TreeCache):
    keep = 4

    @contextmanager
    def over(
        self, host: Environment, change: list[ChangedFile], placement: Placement
    ) -> Iterator[tuple[Environment, Placement]]:
        """The host's self-check stands, so a change that breaks a mode fails its tests."""
        packages = Path(host.packages)
        files = {file.path: changed_text(file, packages) for file in change}
        if all(text == installed_text(packages / path) for path, text in files.items()):
            raise NeedsBuild(wordings.ALREADY_BUILT())
        digest = hashlib.sha256(repr(files).encode()).hexdigest()
        name = f"{packages} {host.build} {newest_change(packages / 'paddle')} {digest}"
        with self.filled(name, lambda folder: lay(files, packages, folder)) as folder:
            changed = host.model_copy(deep=True, update={"packages": str(folder)})
            if changed.sandbox:
                changed.sandbox.shared.append(str(folder))
            yield changed, Overlay(placement, folder)


def newest_change(package: Path) -> int:
    """A developer's build is often installed again, or edited, under the same version."""
    return max(file.stat().st_ctime_ns for file in package.rglob("*.py"))


def installed_text(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def changed_text(file: ChangedFile, packages: Path) -> bytes | None:
    """The installed file with the change made to it. None if the change deletes it."""
    target = packages / file.path
    installed = installed_text(target)
    if not target.parent.is_dir():  # only setup.py knows whether a wheel would have it
        raise NeedsBuild(wordings.NOT_IN_BUILD(path=file.path))
    if installed in (file.before, file.after) or file.after is None:
        return file.after
    if installed is None:
        raise NeedsBuild(wordings.NOT_IN_BUILD(path=file.path))
    merged = None if file.before is None else merge(installed, file.before, file.after)
    if merged is None:
        raise NeedsBuild(wordings.DOES_NOT_APPLY(path=file.path))
    return merged


def merge(installed: bytes, before: bytes, after: bytes) -> bytes | None:
    """None on a conflict. Unlike a patch, this cannot land in another function that looks alike."""
    with tempfile.TemporaryDirectory() as folder:
        texts = {"installed": installed, "before": before, "after": after}
        for name, text in texts.items():
            Path(folder, name).write_bytes(text)
        try:
            done = subprocess.run(
                ["git", "merge-file", "-p", *texts], cwd=folder, capture_output=True
            )
        except OSError as error:
            raise SetupError(f"git did not start: {error}") from None
    return None if done.returncode else done.stdout


def lay(files: dict[str, bytes | None], packages: Path, folder: Path) -> None:
    """Python files are copied, so that their bytecode is never written beside the build's own."""

    def copy_or_link(source: str, target: str) -> None:
        if source.endswith((".py", ".pyc")):
            shutil.copy2(source, target)
        else:
            Path(target).symlink_to(source)

    def headers(parent: str, names: list[str]) -> list[str]:
        return ["include"] if Path(parent) == packages / "paddle" else []

    shutil.copytree(
        packages / "paddle", folder / "paddle", ignore=headers, copy_function=copy_or_link
    )
    # A build looks for CUDA's libraries and its own metadata beside itself.
    for linked in [
        *packages.glob("paddle?*"),
        *packages.glob("nvidia"),
        packages / "paddle/include",
    ]:
        (folder / linked.relative_to(packages)).symlink_to(linked)
    for path, text in files.items():
        target = folder / path
        for stale in [target, *target.parent.glob(f"__pycache__/{target.stem}.*")]:
            stale.unlink(missing_ok=True)
        if text is not None:
            target.write_bytes(text)

"""Lists what a folder holds, and removes what a test has added to it."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from inotify_simple import INotify, flags

Stamp = tuple[int, ...]  # the mode and, of a file, its inode, time and size
Found = tuple[str, os.DirEntry[str], int]  # a relative path, its entry, its folder's descriptor
CHANGES = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
CHANGES |= flags.MOVED_FROM | flags.MOVED_TO


@dataclass(frozen=True)
class FolderListing:
    stamps: dict[str, Stamp]  # by relative path
    size: int = field(compare=False)  # bytes on the disk


class ChangeWatcher:
    """Says whether watched folders may have changed. Walking a large one takes longer than a case.

    Where the kernel cannot watch them all, they always may have.
    """

    def __init__(self) -> None:
        self._inotify: INotify | None = None
        with suppress(OSError):
            self._inotify = INotify() if sys.platform == "linux" else None

    def watch(self, folder: Path) -> None:
        try:
            if self._inotify:
                self._inotify.add_watch(folder, CHANGES | flags.DONT_FOLLOW)
        except FileNotFoundError:  # its parent has noted that
            pass
        except OSError:
            self.close()

    def take_changes(self) -> bool:
        return self._inotify is None or bool(self._inotify.read(timeout=0))

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify = None


@dataclass
class Folder:
    path: Path
    watcher: ChangeWatcher | None = None
    last_listing: FolderListing | None = None  # which holds until the watcher sees a change

    def listing(self) -> FolderListing:
        may_have_changed = not self.watcher or self.watcher.take_changes()
        if may_have_changed or not self.last_listing:
            self.last_listing = self._list()
        return self.last_listing

    def restore(self, clean: FolderListing) -> bool:
        """Remove what was added. Return whether the folder is then as `clean` lists it."""
        if (now := self.listing()) is not clean and now != clean:
            with suppress(OSError):
                self._remove_all_but(clean)
            if self.listing() != clean:
                return False
        self.last_listing = clean
        return True

    def _remove_all_but(self, clean: FolderListing) -> None:
        for path, entry, parent in _walk(".", str(self.path), None):
            if path not in clean.stamps:
                remove = shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink
                remove(entry.name, dir_fd=parent)

    def _list(self) -> FolderListing:
        statuses = {".": self.path.lstat()}
        for path, entry, _ in _walk(".", str(self.path), None):
            with suppress(OSError):  # a running test may have removed it
                statuses[path] = entry.stat(follow_symlinks=False)
                if self.watcher and entry.is_dir(follow_symlinks=False):
                    self.watcher.watch(self.path / path)
        stamps = {path: _stamp(status) for path, status in statuses.items()}
        return FolderListing(stamps, sum(status.st_blocks for status in statuses.values()) * 512)


def _walk(path: str, name: str, parent: int | None) -> Iterator[Found]:
    """By each folder's descriptor, so that no link that a test makes can lead outside."""
    with suppress(OSError), ExitStack() as stack:
        folder = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_DIRECTORY, dir_fd=parent)
        stack.callback(os.close, folder)
        for entry in list(os.scandir(folder)):
            yield f"{path}/{entry.name}", entry, folder
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(f"{path}/{entry.name}", entry.name, folder)


def _stamp(status: os.stat_result) -> Stamp:
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_ino, status.st_mtime_ns, status.st_size

"""Writable views of a commit's tree, which a slot keeps and lends to its interpreters in turn."""

import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from runner import janitor
from runner.folders import ChangeWatcher, Folder, FolderListing
from runner.scratch import scratch_folders

KEPT = 16

Key = tuple[Path, int, PurePosixPath]  # the tree, its inode, and the folder that is copied


@dataclass
class TreeCopy:
    """One test folder is copied, since its tests may write there. The rest of the tree is links."""

    key: Key
    folder: Folder
    clean: FolderListing


class TreeCopies:
    def __init__(self) -> None:
        self._resources = ExitStack()
        self._kept: dict[Key, tuple[Path, FolderListing]] = {}  # the newest last

    @cached_property
    def _store(self) -> Path:
        return self._resources.enter_context(scratch_folders(None))[0]

    @cached_property
    def _watcher(self) -> ChangeWatcher:
        self._resources.callback((watcher := ChangeWatcher()).close)
        return watcher

    def lend(self, tree: Path, test_folder: PurePosixPath, root: Path) -> TreeCopy:
        """Fill the empty folder `root`. Only one copy may be out at a time."""
        key = tree, tree.stat().st_ino, test_folder
        folder = Folder(root, self._watcher)
        if key in self._kept:
            stored, folder.last_listing = self._kept.pop(key)
            _move_contents(stored, root)
            stored.rmdir()
        else:
            _mirror(tree, root, test_folder.parts)
        self._watcher.watch(root)
        self._watcher.take_changes()
        return TreeCopy(key, folder, folder.listing())

    def take_back(self, copy: TreeCopy) -> bool:
        """Empty its root. A copy in which a test changed or removed a file is left where it is."""
        if not copy.folder.restore(copy.clean):
            return False
        stored = Path(tempfile.mkdtemp(dir=self._store))
        _move_contents(copy.folder.path, stored)
        self._kept[copy.key] = stored, copy.clean
        if len(self._kept) > KEPT:
            janitor.remove(str(self._kept.pop(next(iter(self._kept)))[0]))
        return True

    def close(self) -> None:
        self._resources.close()
        self._kept.clear()
        for name in ("_store", "_watcher"):
            vars(self).pop(name, None)


def _move_contents(source: Path, target: Path) -> None:
    """The root itself cannot move, since a sandbox has it mounted."""
    for entry in source.iterdir():
        entry.rename(target / entry.name)


def _mirror(source: Path, target: Path, copied: tuple[str, ...]) -> None:
    for entry in source.iterdir():
        twin = target / entry.name
        if copied and entry.name != copied[0]:
            twin.symlink_to(entry)
        elif entry.is_symlink():
            twin.symlink_to(entry.readlink())
        elif entry.is_dir():
            twin.mkdir()
            _mirror(entry, twin, copied[1:])
        else:
            shutil.copy(entry, twin)

"""Turns one of a file's ctest entries into the settings that load it in a mode."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from runner.modes import MODES, Mode
from runner.probe_process import Fields
from runner.upstream.entries import CtestEntry
from runner.upstream.launch import Launch

TEST_RUNNERS_PATH = ("test", "test/legacy_test", "tools")


@dataclass(frozen=True)
class Launching:
    launch: Launch
    file: str
    default_mode: str

    @property
    def modes(self) -> list[str | None]:
        """The mode that each entry's flags choose. None leaves it to the file and the build."""
        return [entry.mode(self.default_mode == "pir") for entry in self.launch.entries]

    def entry_for(self, mode: Mode | None) -> CtestEntry:
        """The entry that runs the file in this mode upstream, or else its main one."""
        entries = self.launch.entries
        if mode is None:
            return entries[0]
        chosen = zip(entries, self.modes, strict=True)
        in_base = [entry for entry, own in chosen if (own or self.default_mode) == mode.base]
        ranked = [*in_base, *entries]
        return next((entry for entry in ranked if mode.is_set_by(entry.variables)), ranked[0])

    def runs_in(self, mode: Mode) -> bool:
        """Whether upstream launches the file with the flags that the mode has, if any."""
        return mode.is_set_by(self.entry_for(mode).variables)

    def needs_own_load(self, mode: Mode) -> bool:
        """Whether the mode has switches that must be set before Paddle or the file is imported."""
        is_main = self.entry_for(mode) is self.entry_for(None)
        return mode.base == "cinn" or mode not in MODES.values() or not is_main

    def variables(self, mode: Mode | None) -> dict[str, str]:
        entry = self.entry_for(mode)
        variables = self.launch.variables_of(entry)
        if mode and mode.base == "cinn" and entry.flag("FLAGS_use_cinn"):
            variables["FLAGS_use_cinn"] = entry.variables["FLAGS_use_cinn"]
        return variables

    def config(self, mode: Mode | None) -> Fields:
        entry, own = self.entry_for(mode), PurePosixPath(self.file).parent
        is_script = entry.kind == "script"
        return {
            "file": self.file,
            "script": is_script,
            "arguments": entry.arguments,
            # Only the file's folder and those above it can be written to.
            "folder": entry.folder if own.is_relative_to(entry.folder) else str(own),
            "first_on_path": [str(own), *(() if is_script else TEST_RUNNERS_PATH)],
            "python_path": entry.python_path,
            "static": self.launch.static and not is_script,
            "upstream_modes": self.modes,
        }

    def lists(self) -> list[str]:
        """The CMake files that can change how it is launched."""
        folders = PurePosixPath(self.file).parents[:-1]
        return [*(f"{folder}/CMakeLists.txt" for folder in folders), "cmake/generic.cmake"]

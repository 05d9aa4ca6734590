"""Bubblewrap's arguments. A test sees only what is listed here, and has no network."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from runner import paths, wordings
from runner.records import Sandbox, SetupError
from runner.workspace import Workspace

PROBE = Path(__file__).parent / "probe"
TABLES = PROBE.with_name("upstream")  # the probe imports the harnesses' tables from here
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys")
# Not the whole of /etc, where a service's secrets are often kept.
ETC = "alternatives fonts group hosts ld.so.cache localtime nsswitch.conf os-release passwd"
FROM_VARIABLES = ("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "PIRBOARD_SHARE")
APART = (
    *("--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--die-with-parent", "--cap-drop", "ALL", "--hostname", "localhost"),
)
OWN_PROC = ("--unshare-user-try", "--unshare-pid", "--proc", "/proc")
# With the host's process ids too, since CUDA looks its own threads up there.
HOSTS_PROC = ("--unshare-user", "--bind", "/proc", "/proc")

# Not all of sys.path, where an editable install puts a whole project with its secrets.
WHERE = """
import importlib.util, os, site, sys
found = filter(None, map(importlib.util.find_spec, ["paddle", "numpy"]))
folders = [os.path.dirname(os.path.dirname(spec.origin)) for spec in found if spec.origin]
print(sys.prefix, sys.base_prefix, site.getusersitepackages(), *folders, sep="\\n")
"""


def plan(interpreter: str, space: Workspace) -> Sandbox:
    """What this interpreter needs to see. Raises SetupError if there can be no sandbox."""
    program = shutil.which("bwrap")
    if sys.platform != "linux" or not program:
        raise SetupError(wordings.NO_BUBBLEWRAP())
    needed = _output([interpreter, "-c", WHERE], space).splitlines()
    for variable in FROM_VARIABLES:
        needed += os.environ.get(variable, "").split(os.pathsep)
    needed += [interpreter, os.path.realpath(interpreter)]
    sandbox = Sandbox(
        program=program, shared=[p for p in needed if os.path.isabs(p) and os.path.exists(p)]
    )
    try:
        _try_out(sandbox, space)
    except SetupError as error:
        if APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
            raise SetupError(wordings.APPARMOR_REFUSES(cause=error)) from None
        raise
    return sandbox


def _try_out(sandbox: Sandbox, space: Workspace) -> None:
    try:
        _output([*arguments(sandbox, space), "true"], space)
    except SetupError:
        if os.geteuid() == 0:  # who could write to the host's /proc/sys
            raise
        # A container that masks parts of /proc allows no new one. The host's gives no secret
        # away, since its processes are in another user namespace.
        sandbox.own_proc = False
        _output([*arguments(sandbox, space), "true"], space)


def _output(command: list[str], space: Workspace) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=space.root,
            env=space.variables(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=60,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SetupError(f"{command[0]} did not answer: {error}") from None
    if done.returncode:
        raise SetupError(done.stderr.strip().rpartition("\n")[2] or f"{command[0]} failed.")
    return done.stdout


def arguments(sandbox: Sandbox, space: Workspace) -> list[str]:
    """The command line that starts bubblewrap. A later mount covers an earlier one."""
    shared = _outermost([*SYSTEM, *(f"/etc/{name}" for name in ETC.split()), *sandbox.shared])
    words = [sandbox.program, *APART, "--bind", str(space.system_temp), "/tmp"]
    words += _each("--ro-bind-try", shared)
    covers = []  # the sandbox's own folders, which nothing would empty between cases
    for folder in _data_folder_within(shared):
        inside = [path for path in sandbox.shared if Path(path).is_relative_to(folder)]
        words += ["--tmpfs", str(folder), *_each("--ro-bind-try", _outermost(inside))]
        covers += ["--remount-ro", str(folder)]
    words += _each("--ro-bind", filter(None, [PROBE, TABLES, space.tree]))
    # One by one, so that a test cannot swap one of them for a link.
    words += _each("--bind", [space.home, space.temp, space.root])
    words += ["--dev", "/dev", *_each("--dev-bind", Path("/dev").glob("nvidia*"))]
    words += ["--bind", str(space.shared_memory), "/dev/shm", "--mqueue", "/dev/mqueue"]
    words += [*covers, "--remount-ro", "/dev"]
    words += OWN_PROC if sandbox.own_proc else HOSTS_PROC
    return [*words, "--remount-ro", "/", "--chdir", str(space.root), "--"]


def _each(option: str, folders: Iterable[Path]) -> list[str]:
    return [word for folder in folders for word in (option, str(folder), str(folder))]


def _outermost(names: Iterable[str]) -> list[Path]:
    found = {Path(os.path.normpath(name)) for name in names} - {Path("/")}
    return sorted(path for path in found if found.isdisjoint(path.parents))


def _data_folder_within(shared: list[Path]) -> list[Path]:
    """The paths at which a shared folder would show pirboard's data folder."""
    data = paths.home().resolve()
    holders = [path for path in shared if data.is_dir() and data.is_relative_to(path.resolve())]
    return [path / data.relative_to(path.resolve()) for path in holders]

"""The built-in modes together with those that users defined."""

import re
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext, gettext_lazy

from dashboard.runs import wordings
from dashboard.runs.models import Cell, Collection, CustomMode, FileState, Run
from dashboard.runs.results import subtotals
from dashboard.runs.results.locks import lock
from dashboard.runs.states import State
from runner import MODES, Mode, SetupError

MEANINGS = {
    "legacy": gettext_lazy("The old IR, on the old executor."),
    "pt": gettext_lazy("A program in the old IR, translated for PIR's executor."),
    "pir": gettext_lazy("The program is built and run in PIR, the new IR."),
    "prim": gettext_lazy("PIR, with operators decomposed into primitive ones."),
    "cinn": gettext_lazy("PIR, compiled by CINN."),
}


def meaning(mode: Mode) -> str:
    if mode.name in MEANINGS:
        return str(MEANINGS[mode.name])
    flags = " ".join(f"{name}={value}" for name, value in mode.flags.items())
    return (
        gettext("%(base)s, with %(flags)s") % {"base": mode.base, "flags": flags}
        if flags
        else mode.base
    )


def all_modes() -> dict[str, Mode]:
    return MODES | {row.name: row.record() for row in CustomMode.objects.filter(removed=False)}


def modes_named(typed: Iterable[str]) -> list[Mode]:
    """The named modes, in their usual order. With no names, all modes."""
    known = all_modes()
    wanted = _names(typed)
    if unknown := wanted - known.keys():
        raise SetupError(wordings.NO_SUCH_MODE(name=min(unknown), modes=", ".join(known)))
    return _among(known, wanted)


def built_in_among(typed: Iterable[str]) -> list[Mode]:
    """The built-in modes among the named ones. This needs no database."""
    return _among(MODES, _names(typed))


def _names(typed: Iterable[str]) -> set[str]:
    return {name.strip().lower() for name in typed}


def _among(known: dict[str, Mode], wanted: set[str]) -> list[Mode]:
    return [mode for name, mode in known.items() if name in wanted or not wanted]


def parse_mode(name: str, base: str, flags: list[str]) -> Mode:
    name, base = name.strip().lower(), base.strip().lower()
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
        raise SetupError("A mode's name is a letter, then up to 39 letters, digits, _ or -.")
    if name in MODES:
        raise SetupError(f"'{name}' is built in. Choose another name.")
    if base not in MODES:
        raise SetupError(f"--base must be one of {', '.join(MODES)}.")
    for flag in flags:
        if not re.fullmatch(r"[A-Za-z_]\w*=.*", flag, re.ASCII):
            raise SetupError(f"'{flag}' is not NAME=VALUE.")
    return Mode(name=name, base=MODES[base].base, flags=dict(flag.split("=", 1) for flag in flags))


@transaction.atomic
def define_mode(mode: Mode) -> None:
    earlier = CustomMode.objects.filter(name=mode.name).first()
    used = any(mode.name in modes for modes in Run.objects.values_list("modes", flat=True))
    if earlier and earlier.record() != mode and used:
        raise SetupError(f"'{mode.name}' has been run with other flags. Choose another name.")
    fields = {"base": mode.base, "flags": mode.flags, "removed": False}
    CustomMode.objects.update_or_create(name=mode.name, defaults=fields)
    add_cells(mode.name)


def add_cells(mode: str) -> None:
    """Give every test that has cells an empty one in this mode."""
    files = list(Cell.objects.order_by("file_id").values_list("file_id", flat=True).distinct())
    for file in files:
        lock(file)
    places = Cell.objects.values("file_id", "test_id", "platform_id").distinct()
    Cell.objects.bulk_create((Cell(**place, mode=mode) for place in places), ignore_conflicts=True)
    elsewhere = FileState.objects.filter(
        file=OuterRef("file"),
        platform=OuterRef("platform"),
        collection__status=Collection.Status.NOT_APPLICABLE,
    )
    Cell.objects.filter(Exists(elsewhere), mode=mode, result=None).update(
        state=State.NOT_APPLICABLE, cleared=Cell.Cleared.OTHER_BUILDS
    )
    for file in files:
        subtotals.recount(file)


def remove_mode(name: str) -> None:
    """Hide a user's mode. Its results and cells are kept."""
    if not CustomMode.objects.filter(name=name.strip().lower(), removed=False).update(removed=True):
        raise SetupError(f"There is no user-defined mode '{name}'.")

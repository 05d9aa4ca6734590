"""The tests of a file, and the modes in which upstream's CI would run each one."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.functional import cached_property

from dashboard.grouping import grouped
from dashboard.history.source import dy2st, op_test
from dashboard.history.source.launches import FileLaunch
from dashboard.history.source.modes import ALL_UNKNOWN, LEFT_OUT, EnabledModes
from dashboard.history.source.modules import Method, Module, Type
from dashboard.history.source.reach import Reach, is_harness
from dashboard.history.source.values import UNKNOWN
from runner import Family
from runner.probe import stage_requests
from runner.upstream.harnesses import (
    EXECUTOR,
    METACLASS,
    OLD_GUARDS,
    PIR_GUARDS,
    TRANSLATORS,
    WRAPPERS,
    only_translates,
)

MARKERS = {*WRAPPERS, *PIR_GUARDS, *OLD_GUARDS, *TRANSLATORS, EXECUTOR}


class TestKey(NamedTuple):
    file: str
    class_name: str
    case: str


class Defaults(NamedTuple):
    """What a commit's Paddle gives a test that does not choose."""

    ir: EnabledModes
    cinn: bool  # it is to_static's backend


@dataclass(slots=True)
class Declared:
    """A test method of one class, as the source declares it."""

    family: Family
    modes: EnabledModes
    digest: int  # of the code that it runs, harness and layout aside
    cls: Type
    reached: tuple[Method, ...]  # the test method comes first

    def holds_for(self, cls: Type) -> bool:
        """Whether this still describes the test in `cls`, a later version of its class."""
        owners = (method.owner.definition for method in self.reached if method.owner)
        return self.cls.lineage == cls.lineage and all(owner in cls.lineage for owner in owners)


@dataclass
class FileReader:
    module: Module
    launch: FileLaunch
    default: Defaults
    harnesses: dict[str, dy2st.Harness]  # by path
    reach: Reach

    def tests(self, earlier: dict[TestKey, Declared]) -> dict[TestKey, Declared]:
        """The file's tests. Those in `earlier` are reused where their class was not edited."""
        found: dict[TestKey, Declared] = {}
        by_class = grouped(earlier.items(), lambda item: item[0].class_name)
        for class_name, cls in self.module.test_classes():
            known = by_class.get(class_name)
            is_same = known and all(test.holds_for(cls) for _, test in known)
            found.update(known if known and is_same else self._of_class(class_name, cls))
        return found

    def _of_class(self, class_name: str, cls: Type) -> Iterator[tuple[TestKey, Declared]]:
        checks = op_test.Checks(cls, self._white_listed, "pt" in self._launch_modes)
        fixtures = hash(tuple(map(self.reach.fixtures, cls.mro)))
        for case in sorted(cls.tests):
            methods = self.reach.of(cls, cls.tests[case])
            family, modes = self._declared(cls, methods, checks)
            modes = self._with_requests(cls, methods, family, modes)
            digest = hash((fixtures, *(method.function.code.digest for method in methods)))
            name = TestKey(self.module.path, class_name, case)
            yield name, Declared(family, self._as_registered(modes), digest, cls, methods)

    def _with_requests(
        self, cls: Type, reached: tuple[Method, ...], family: Family, modes: EnabledModes
    ) -> EnabledModes:
        """Add `prim` and `cinn` where the test asks for them itself, by the same rule as a run."""
        if family in ("op_test", "translator") or modes.on.isdisjoint(("pir", "prim", "cinn")):
            return modes
        fixtures = filter(None, map(cls.methods.get, stage_requests.FIXTURES))
        methods = {*reached, *(each for one in fixtures for each in self.reach.of(cls, one))}
        texts = [each.function.code.text for each in methods if not is_harness(each.module)]
        texts.append(self._top_level)
        requests = stage_requests.in_source(texts, launched_with_cinn="cinn" in self._launch_modes)
        if family == "dy2st":  # only its harness enables `cinn`
            requests &= {stage_requests.PRIM}
        if not (stages := stage_requests.stages(requests, self.default.cinn)):
            return modes
        on = frozenset(stage_requests.with_stages(modes.on, stages))
        return EnabledModes(on, modes.unknown - on)

    def _as_registered(self, modes: EnabledModes) -> EnabledModes:
        """A mode is enabled only if CMake registers the file, and a script starts its tests."""
        if self.launch.status in LEFT_OUT:
            return EnabledModes(left_out=self.launch.status)
        if self.launch.is_script and not self._may_start_its_tests:
            return EnabledModes()
        if self.launch.status == "unknown":
            return EnabledModes(unknown=modes.on | modes.unknown)
        return modes

    def _declared(
        self, cls: Type, reached: tuple[Method, ...], checks: op_test.Checks
    ) -> tuple[Family, EnabledModes]:
        """A test's family and modes. Families are tried in the same order as in a run."""
        if harness := self._harness_of(reached[0]):
            return "dy2st", harness.modes_of(reached[0]) if cls.is_certain else ALL_UNKNOWN
        if (modes := checks.modes_of(reached)) is not None:
            return "op_test", modes if cls.is_certain else ALL_UNKNOWN
        family, modes = self._marked(self._markers(reached))
        return family, modes if cls.is_certain else ALL_UNKNOWN

    def _marked(self, markers: set[str]) -> tuple[Family, EnabledModes]:
        guarded = EnabledModes.when("pir", markers & PIR_GUARDS)
        if wrappers := [EnabledModes(WRAPPERS[name].modes) for name in markers & WRAPPERS.keys()]:
            return "pir_api", EnabledModes.union([*wrappers, guarded, self._launched])
        if only_translates(markers):
            return "translator", EnabledModes.parse("pt")
        modes = EnabledModes.union([self._launched, self._defaulted])
        in_pir = (modes.on | modes.unknown) - {"legacy", "pt"}
        if in_pir and markers & OLD_GUARDS:  # only a run tells if anything is outside the guard
            modes = EnabledModes(modes.on - in_pir | {"legacy"}, in_pir)
        return "plain", EnabledModes.union([modes, guarded])

    @cached_property
    def _top_level(self) -> str:
        pieces = self.module.outline.pieces
        return "\n".join(piece.code.text for _, piece in pieces if piece.code.text)

    @cached_property
    def _may_start_its_tests(self) -> bool:
        """Upstream also turns a script off by commenting out its `unittest.main()`."""
        code = re.sub(r"#.*", "", self._top_level)
        has_call = re.search(r"\bmain\(|Runner", code) or "(" in code.partition("__main__")[2]
        return bool(has_call) or not self.module.is_read

    @cached_property
    def _launch_modes(self) -> frozenset[str | None]:
        return (
            self.launch.modes_if_pir_is_default if self.default.ir.has("pir") else self.launch.modes
        )

    @property
    def _white_listed(self) -> object:
        return self.launch.is_white_listed if self.launch.is_certain else UNKNOWN

    @cached_property
    def _launched(self) -> EnabledModes:
        if not self.launch.is_certain:
            return ALL_UNKNOWN
        return EnabledModes(frozenset(filter(None, self._launch_modes)))

    @property
    def _defaulted(self) -> EnabledModes:
        return (
            self.default.ir
            if self.launch.is_certain and None in self._launch_modes
            else EnabledModes()
        )

    def _markers(self, reached: tuple[Method, ...]) -> set[str]:
        return {
            name
            for method in reached
            for names in method.function.code.members.values()
            for name in MARKERS.intersection(names)
            if not self._only_marks(name, method.module)
        }

    def _only_marks(self, name: str, module: Module) -> bool:
        """Whether a wrapper's name is here only a Dy2St mark, with no effect on other classes."""
        named = module.get(name) if name in WRAPPERS else None
        if not isinstance(named, Method) or METACLASS not in named.module.names:
            return False
        return bool(self._harness(named.module).marks(ast.Name(name), module))

    def _harness_of(self, method: Method) -> dy2st.Harness | None:
        for cls in method.owner.mro if method.owner else ():
            if cls.definition.metaclass == METACLASS:
                return self._harness(cls.module)
        return None

    def _harness(self, module: Module) -> dy2st.Harness:
        if module.path not in self.harnesses:
            self.harnesses[module.path] = dy2st.Harness(module)
        return self.harnesses[module.path]

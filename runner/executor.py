"""Run one job: each selected test of a file, in each variant and mode, from a clean state."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

from runner import mismatch, value_checks, wordings, written_tests
from runner.attempts import Attempts
from runner.call_sites import CallSites
from runner.cases import Case, FoundTest, selection, without_empty_bases
from runner.launching import Launching
from runner.loaded_file import LoadedFile, Step
from runner.modes import MODES, Mode
from runner.paddle_process import StartSettings
from runner.placement import ANYWHERE, Placement
from runner.pool import ProcessPool
from runner.probe_process import Cancelled, Fields
from runner.records import Attempt, Collection, Environment, Event, JobSpec, SetupError
from runner.upstream import launch
from runner.upstream.builds import BuildKind

DEFAULT_TIMEOUT = 300
MAX_NAMES = 2000  # characters, in a warning


def execute(
    job: JobSpec,
    tree: Path,
    environment: Environment,
    cancelled: Callable[[], bool] = bool,
    placement: Placement = ANYWHERE,
    pool: ProcessPool | None = None,
) -> Generator[Event, None, None]:
    """Yield the file's Collection, then each Result as it is known. `tree` is only read."""
    with suppress(Cancelled), closing(ProcessPool()) as own:
        yield from FileJob(job, tree, environment, pool or own, cancelled, placement).events()


def overrides(seed: int = 0, mode: Mode | None = None) -> dict[str, str]:
    cinn = mode is not None and mode.base == "cinn"
    flags = mode.flags if mode else {}
    return {"PYTHONHASHSEED": str(seed), "ENABLE_CINN_IN_DY2ST": str(cinn), **flags}


class FileJob:
    def __init__(
        self,
        spec: JobSpec,
        tree: Path,
        environment: Environment,
        pool: ProcessPool,
        cancelled: Callable[[], bool],
        placement: Placement,
    ) -> None:
        tree = tree.resolve()
        path = tree / spec.file
        if ".." in path.parts or not (path.resolve().is_relative_to(tree) and path.is_file()):
            raise SetupError(f"{spec.file} is not a file of this commit.")
        self.spec, self.tree, self.environment = spec, tree, environment
        self.pool, self.cancelled, self.placement = pool, cancelled, placement
        self.launching = self._launching(spec.file)
        self.launch = self.launching.launch
        self.is_run_upstream = self.launch.status != "turned_off"
        self.source = launch.parse(tree / spec.file)
        self.call_sites = CallSites(tree, spec.file, self.source)

    def events(self) -> Iterator[Event]:
        if self.launch.status == "other_builds":
            note = wordings.OTHER_BUILDS()
            yield from self._all_as(Attempt(outcome="not_applicable", note=note), None)
            return
        needs_own = self.launching.needs_own_load
        with closing(self.loaded_file(None)) as file:
            found = file.open()
            if isinstance(found, Attempt):
                yield from self._not_imported(file, found)
                return
            self._import_paddle_ahead(file.settings)
            order = [Step(**place, enabled=True) for place in found["order"]]
            code = value_checks.code_digest(self.tree, [self.spec.file, *file.imports])
            attempts = Attempts(self.spec, self.environment, self.launch, order, code)
            tests = self.tests(file, found)
            cases = self.cases(tests)
            yield self._collection(file, tests, cases)
            yield from attempts.run(file, [case for case in cases if not needs_own(case.mode)])
            for case in cases:  # the other modes' cases, while the file is loaded without CINN
                attempts.learn_stages(file, case)
        for mode in filter(needs_own, self.spec.modes):
            with closing(self.loaded_file(mode)) as file:
                yield from attempts.run(file, [case for case in cases if case.mode == mode])

    def loaded_file(self, mode: Mode | None) -> LoadedFile:
        config = self.launching.config(mode) | {
            "seed": self.spec.seed,
            "explain": self.spec.explain,
            "cinn": mode is not None and mode.base == "cinn",
            "flags": mode.flags if mode else {},
            "trace": self.spec.explain or (self.spec.follow_ups and len(self.spec.modes) > 1),
        }
        timeout = self.spec.timeout or max(DEFAULT_TIMEOUT, self.launching.entry_for(mode).timeout)
        return LoadedFile(
            self.environment,
            self.placement,
            self.pool,
            self._settings(self.launching, mode),
            config,
            timeout,
            self.cancelled,
            self.call_sites,
        )

    def _settings(self, launching: Launching, mode: Mode | None) -> StartSettings:
        return StartSettings(
            self.environment.interpreter,
            self.environment.sandbox,
            self.tree,
            variables=launching.variables(mode),
            overrides=overrides(self.spec.seed, mode),
            fork=self.spec.fork and self.environment.can_fork,
        )

    def _launching(self, file: str) -> Launching:
        found = launch.launch(self.tree, file, BuildKind.of(self.environment.platform))
        return Launching(found, file, self.environment.default_mode)

    def _import_paddle_ahead(self, current: StartSettings) -> None:
        """A free core imports Paddle for the next files, if they need other variables."""
        for file in self.spec.upcoming if current.fork and self.pool.has_free_core else ():
            with suppress(OSError):  # it belongs to another export of the commit
                settings = self._settings(self._launching(file), None)
                if settings.variables != current.variables:
                    self.pool.expect(settings.at(self.placement))

    def tests(self, file: LoadedFile, found: Fields) -> list[FoundTest]:
        self.is_run_upstream &= found["reaches_runner"]
        return without_empty_bases(file, [FoundTest(**test) for test in found["tests"]])

    def is_launched(self, mode: Mode) -> bool:
        return self.is_run_upstream and self.launching.runs_in(mode)

    def cases(self, tests: list[FoundTest]) -> list[Case]:
        modes = sorted(self.spec.modes, key=lambda mode: list(MODES).index(mode.base))
        # By name, since the order of generated tests need not be the same in each part's process.
        named = sorted((test.class_name, test.case) for test in tests)
        ours = set(named[self.spec.part.index :: self.spec.part.count])
        tests = [test for test in tests if (test.class_name, test.case) in ours]
        launched = {m.name: self.is_launched(m) for m in modes}
        cases = (
            Case(test, variant, mode, launched[mode.name])
            for test in tests
            for mode in modes
            for variant in test.enabled
        )
        selectors = selection(self.spec.selectors)
        return [case for case in cases if not selectors or case.is_among(selectors)]

    def _warnings(self, file: LoadedFile | None, import_cause: str = "") -> list[str]:
        warnings = list(self.launch.warnings)
        if file and file.paddle_facts:
            pir_utils, version = Path(file.paddle_facts["pir_utils"]), self.environment.build.paddle
            warnings += mismatch.warnings(self.tree, pir_utils, version, import_cause)
        if self.launch.status != "turned_off" and not self.is_run_upstream:
            warnings.append(wordings.SCRIPT_RUNS_NO_TESTS())
        if names := written_tests.never_collected(self.source):
            warnings.append(wordings.NEVER_COLLECTED(names=", ".join(names)[:MAX_NAMES]))
        return warnings

    def _not_imported(self, file: LoadedFile, ending: Attempt) -> Iterator[Event]:
        if ending.outcome == "skip":
            yield from self._all_as(ending, file)
            return
        yield Collection(
            file=self.spec.file,
            status="import_error",
            cause=ending.cause or "",
            traceback=ending.traceback,
            log=ending.log,
            warnings=self._warnings(file, ending.cause or ""),
        )

    def _all_as(self, attempt: Attempt, file: LoadedFile | None) -> Iterator[Event]:
        """A file that is skipped or not applicable as a whole. Its source names its tests."""
        is_skip = attempt.outcome == "skip"
        modes = {mode or self.environment.default_mode for mode in self.launching.modes}
        enabled = sorted(modes) if is_skip else []
        tests = [
            FoundTest(class_name, method, "plain", {"": enabled}, {}, True, {})
            for class_name, method in written_tests.methods(self.source)
        ]
        cases = self.cases(tests)
        update = {"status": "skipped" if is_skip else "not_applicable", "cause": attempt.note[:]}
        yield self._collection(file, tests, cases).model_copy(update=update)
        yield from Attempts(self.spec, self.environment, self.launch, []).all_as(attempt, cases)

    def _collection(
        self, file: LoadedFile | None, tests: list[FoundTest], cases: list[Case]
    ) -> Collection:
        names = {name for test in tests for name in test.names}
        return Collection(
            file=self.spec.file,
            status="ok" if tests else "no_cases",
            tests=[test.collected(self.is_run_upstream) for test in tests],
            expected=sum(case.enabled or not self.spec.enabled_only for case in cases),
            unmatched=[s for s in self.spec.selectors if (s.class_name, s.case) not in names],
            warnings=self._warnings(file),
            depends_on=[*(file.imports if file else ()), *self.launching.lists()],
        )

"""Run one job: each selected test of a file, in each variant and mode, from a clean state."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath

from runner import mismatch
from runner.call_sites import CallSites
from runner.cells import Cell, Test
from runner.modes import MODES, Mode
from runner.placement import ANYWHERE, Placement
from runner.process import Cancelled
from runner.records import Attempt, Collection, Environment, Event, JobSpec, SetupError
from runner.session import Session, Step
from runner.stage import Recipe, Spares
from runner.trial import Trial
from runner.upstream import launch

DEFAULT_TIMEOUT = 300


def execute(
    job: JobSpec,
    tree: Path,
    environment: Environment,
    cancelled: Callable[[], bool] = bool,
    placement: Placement = ANYWHERE,
    spares: Spares | None = None,
) -> Generator[Event, None, None]:
    """Yield the file's Collection, then each Result as it is known. `tree` is only read."""
    tree = tree.resolve()
    path = tree / job.file
    if ".." in path.parts or not (path.resolve().is_relative_to(tree) and path.is_file()):
        raise SetupError(f"{job.file} is not a file of this commit.")
    with suppress(Cancelled), closing(Spares()) as own:
        yield from _Job(job, tree, environment, spares or own, cancelled, placement).events()


def overrides(seed: int = 0, mode: Mode | None = None) -> dict[str, str]:
    cinn = mode is not None and mode.base == "cinn"
    flags = mode.flags if mode else {}
    return {"PYTHONHASHSEED": str(seed), "ENABLE_CINN_IN_DY2ST": str(cinn), **flags}


class _Job:
    def __init__(
        self,
        spec: JobSpec,
        tree: Path,
        environment: Environment,
        spares: Spares,
        cancelled: Callable[[], bool],
        placement: Placement,
    ) -> None:
        self.spec, self.tree, self.environment = spec, tree, environment
        self.spares, self.cancelled, self.placement = spares, cancelled, placement
        self.launch = launch.launch(tree, spec.file)
        self.call_sites = CallSites(tree, spec.file)

    def events(self) -> Iterator[Event]:
        with closing(self._session(None)) as session:
            found = session.open()
            if isinstance(found, Attempt):
                yield self._import_error(session, found)
                return
            order = [Step(**place, enabled=True) for place in found["order"]]
            trial = Trial(self.spec, self.environment, self.launch, order)
            tests = [Test(**test) for test in found["tests"]]
            cells = self._cells(tests)
            yield self._collection(session, tests, cells, found["imports"])
            yield from trial.run(session, [cell for cell in cells if not _needs_own(cell.mode)])
        for mode in filter(_needs_own, self.spec.modes):
            with closing(self._session(mode)) as session:
                yield from trial.run(session, [cell for cell in cells if cell.mode == mode])

    def _session(self, mode: Mode | None) -> Session:
        cinn = mode is not None and mode.base == "cinn"
        config = {
            "file": self.spec.file,
            "seed": self.spec.seed,
            "static": self.launch.static,
            "upstream_modes": self.launch.modes,
            "cinn": cinn,
            "trace": self.spec.follow_ups and len(self.spec.modes) > 1,
        }
        recipe = Recipe(
            self.environment.interpreter,
            self.environment.sandbox,
            self.tree,
            folder=str(PurePosixPath(self.spec.file).parent),
            variables=self.launch.variables | (self.launch.cinn_variables if cinn else {}),
            overrides=overrides(self.spec.seed, mode),
            fork=self.spec.fork and self.environment.can_fork,
        )
        timeout = self.spec.timeout or max(DEFAULT_TIMEOUT, self.launch.timeout)
        return Session(
            self.environment,
            self.placement,
            self.spares,
            recipe,
            config,
            timeout,
            self.cancelled,
            self.call_sites,
        )

    def _cells(self, tests: list[Test]) -> list[Cell]:
        modes = sorted(self.spec.modes, key=lambda mode: list(MODES).index(mode.base))
        # By name, since the order of generated tests need not be the same in each part's process.
        named = sorted((test.class_name, test.case) for test in tests)
        ours = set(named[self.spec.part.index :: self.spec.part.count])
        tests = [test for test in tests if (test.class_name, test.case) in ours]
        cells = (Cell(t, variant, mode) for t in tests for mode in modes for variant in t.enabled)
        selectors = self.spec.selectors
        return [cell for cell in cells if not selectors or cell.is_among(selectors)]

    def _warnings(self, session: Session, import_cause: str = "") -> list[str]:
        pir_utils, version = Path(session.started["pir_utils"]), self.environment.build.paddle
        return self.launch.warnings + mismatch.warnings(self.tree, pir_utils, version, import_cause)

    def _import_error(self, session: Session, failure: Attempt) -> Collection:
        return Collection(
            file=self.spec.file,
            status="import_error",
            cause=failure.cause or "",
            traceback=failure.traceback,
            log=failure.log,
            warnings=self._warnings(session, failure.cause or ""),
        )

    def _collection(
        self, session: Session, tests: list[Test], cells: list[Cell], imports: list[str]
    ) -> Collection:
        return Collection(
            file=self.spec.file,
            status="ok" if tests else "no_cases",
            tests=[test.collected() for test in tests],
            expected=sum(cell.enabled or not self.spec.enabled_only for cell in cells),
            unmatched=[s for s in self.spec.selectors if not any(t.matches(s) for t in tests)],
            warnings=self._warnings(session),
            depends_on=[*imports, str(PurePosixPath(self.spec.file).with_name("CMakeLists.txt"))],
        )


def _needs_own(mode: Mode) -> bool:
    """Whether the mode has switches that must be set before Paddle or the test is imported."""
    return mode.base == "cinn" or mode not in MODES.values()

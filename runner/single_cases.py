"""A file's cases, set up as a job sets them up, for a caller that runs them in a way of its own."""

from dataclasses import replace

from runner import wordings
from runner.attempts import Attempts, first_attempt
from runner.cases import Case
from runner.executor import FileJob
from runner.loaded_file import LoadedFile, Step
from runner.modes import Mode
from runner.records import Attempt, PaddleRaises, SetupError


class NoSuchCases(SetupError):
    """The file does not import, or lacks a test that was named. Trying again would not help."""


class NotImported(NoSuchCases):
    pass


class SingleCases:
    def __init__(self, job: FileJob) -> None:
        self.job = job
        self._files: dict[str, LoadedFile] = {}
        self._attempts = Attempts(job.spec, job.environment, job.launch, [])
        self._steps: dict[Step, Step] = {}

    def find(self) -> list[Case]:
        file, spec = self.file(None), self.job.spec
        try:
            found = file.open()
        except PaddleRaises as error:
            found = Attempt(outcome="error", cause=str(error))
        if isinstance(found, Attempt):
            raise NotImported(
                wordings.NOT_IMPORTED(file=spec.file, cause=found.cause or found.note)
            )
        tests = self.job.tests(file, found)
        names = {name for test in tests for name in test.names}
        for each in spec.selectors:
            if (each.class_name, each.case) not in names:
                name = "::".join(filter(None, [each.class_name, each.case]))
                raise NoSuchCases(wordings.NO_SUCH_TEST(file=spec.file, name=name))
        return self.job.cases(tests)

    def file(self, mode: Mode | None) -> LoadedFile:
        """Any other is closed, since a slot holds one file on its card at a time."""
        own = mode if mode and self.job.launching.needs_own_load(mode) else None
        name = own.name if own else ""
        if name not in self._files:
            self._files[name] = self.job.loaded_file(own)
        for other in self._files.keys() - {name}:
            self._files[other].close()
        return self._files[name]

    def in_mode(self, case: Case, mode: Mode) -> Case:
        return replace(case, mode=mode, is_launched=self.job.is_launched(mode))

    def excuse(self, case: Case) -> Attempt | None:
        """Why a job would not run it."""
        if self.job.launch.status == "other_builds":
            return Attempt(outcome="not_applicable", note=wordings.OTHER_BUILDS())
        self._attempts.learn_stages(self.file(None), case)
        return self._attempts.excuse(case)

    def step(self, case: Case) -> Step:
        """A harness says only as it runs whether a mode is enabled, and if its reference fails."""
        if case.test.family not in ("op_test", "pir_api", "translator"):
            return case.step
        if (key := case.step) not in self._steps:
            step = first_attempt(self.file(case.mode), case, None)[0]
            self._steps[key] = self._steps[case.step] = step
        return self._steps[key]

    def close(self) -> None:
        for file in self._files.values():
            file.close()

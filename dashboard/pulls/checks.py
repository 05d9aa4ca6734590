"""A check's life: planned from git, started at its base and head, concluded from the results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from django.db import transaction

from dashboard.catalog.git import GitError
from dashboard.catalog.models import Repository
from dashboard.catalog.names import TestName
from dashboard.pulls import merges, picking, wordings
from dashboard.pulls.added_tests import TestsAtCommit, selects
from dashboard.pulls.diffs import Diff
from dashboard.pulls.merges import OWN_WHEEL, HeadWheel
from dashboard.pulls.models import Check, Pick
from dashboard.pulls.operator_users import files_running
from dashboard.runs.models import Environment, Job, Run
from dashboard.runs.modes import all_modes
from dashboard.runs.planning import overlays
from dashboard.runs.planning.starting import MAX_FILES, specs_for_names, start_run
from runner import JobSpec, Mode, Selector, SetupError
from runner.worker.overlays import NeedsBuild

ASKED_FOR = wordings.ASKED_FOR()


class Uncheckable(SetupError):
    """These two commits can never be checked, so trying again would not help."""


def merge_base(repository: Repository, base: str, head: str) -> str:
    base, head = repository.git.resolve(base), repository.git.resolve(head)
    try:
        found = repository.git.call("merge-base", base, head)
    except GitError:
        raise Uncheckable(wordings.UNRELATED(base=base[:10], head=head[:10])) from None
    if found == head:
        raise Uncheckable(wordings.ALREADY_MERGED(base=base[:10], head=head[:10]))
    return found


def plan(
    repository: Repository,
    base: str,
    head: str,
    modes: list[Mode],
    more_tests: list[str],
    wheel: HeadWheel = OWN_WHEEL,
) -> tuple[Check, list[Pick]]:
    """An unsaved check and its picks. This reads both commits, and runs none of their code."""
    head = repository.git.resolve(head)
    tested = merges.merge(repository, wheel.merged_base, head) if wheel.merged_base else head
    base = merge_base(repository, wheel.merged_base or base, tested)
    TestsAtCommit(repository, tested).verify(more_tests)
    with Diff.between(repository.git, base, tested) as diff:
        changes, reasons = (
            diff.source_changes(),
            picking.pick(diff, partial(files_running, repository)),
        )
        named = specs_for_names(map(TestName.parse, more_tests), diff.after, modes)
    picks = {path: Pick(path=path, reasons=why) for path, why in reasons.items()}
    for spec in named:
        selectors = [selector.model_dump() for selector in spec.selectors]
        pick = picks.setdefault(spec.file, Pick(path=spec.file, reasons=[], selectors=selectors))
        pick.reasons.append(ASKED_FOR)
    if len(picks) > MAX_FILES:
        raise Uncheckable(wordings.TOO_MANY_FILES(n=f"{MAX_FILES:,}"))
    for path, pick in picks.items():
        pick.base_path = changes.moves.get(path, path if path in diff.before else "")
        pick.is_deleted = path not in diff.after
    check = Check(
        base=repository.commit_aside(base),
        head=repository.commit_aside(head),
        merged=repository.commit_aside(tested) if tested != head else None,
        wheel_origin=wheel.origin,
        wheel_commit=wheel.commit,
        modes=[mode.name for mode in modes],
        more_tests=more_tests,
        reading=changes.model_dump(mode="json"),
        status=Check.Status.WAITING,
    )
    return check, sorted(picks.values(), key=str)


def only_named(check: Check, picks: list[Pick]) -> list[Pick]:
    """Of a file that is named with a class or a test, only that runs."""
    check.left_out = [pick.path for pick in picks if ASKED_FOR not in pick.reasons]
    named = {pick.path: pick for pick in picks if ASKED_FOR in pick.reasons}
    for spec in specs_for_names(map(TestName.parse, check.more_tests), named, []):
        named[spec.file].selectors = [selector.model_dump() for selector in spec.selectors]
    return list(named.values())


@transaction.atomic
def save(check: Check, picks: list[Pick]) -> Check:
    check.save()
    for pick in picks:
        pick.of_check = check
    Pick.objects.bulk_create(picks, batch_size=1000)
    return check


@dataclass(frozen=True)
class TestedBuild:
    """The Paddle that the base or the head runs on."""

    environment: Environment
    wheel: str = ""
    why_untested: str = ""  # why a change to Paddle's source could not be laid over it

    @classmethod
    def of(cls, installed: Environment, commit: str, wheel: str) -> "TestedBuild":
        return cls(installed.with_wheel(commit), wheel) if wheel else cls(installed)


def builds(
    check: Check,
    installed: Environment,
    base_wheel: str,
    head_wheel: str,
    verify: Callable[[Environment], None] = overlays.check_not_refused,
) -> tuple[TestedBuild, TestedBuild]:
    """The base's build and the head's. If Paddle's source is unchanged, one wheel serves both."""
    base = TestedBuild.of(installed, check.base.sha, base_wheel)
    head = TestedBuild.of(installed, check.wheel_commit or check.head.sha, head_wheel)
    if not check.source_changes.source and not (base_wheel and head_wheel):
        return (head, head) if head_wheel else (base, base)
    if head_wheel or installed.paddle_commit == check.head.sha:
        return base, head
    git, source = check.head.repository.git, check.source_changes.source
    try:
        changed = overlays.overlaid(base.environment, git, check.base.sha, check.tested.sha, source)
        verify(changed)
    except NeedsBuild as error:
        return base, replace(head, why_untested=str(error))
    return base, TestedBuild(changed, base.wheel)


def start(
    check: Check,
    base: TestedBuild,
    head: TestedBuild,
    origin: Run.Origin,
    timeout: float | None = None,
) -> None:
    picks = list(check.picks.all())
    modes = [mode for name, mode in all_modes().items() if name in check.modes]
    template = JobSpec(file="", modes=modes, timeout=timeout)
    unbuilt = [
        role
        for role, build, commit in (
            ("base", base, check.base.sha),
            ("head", head, check.wheel_commit or check.head.sha),
        )
        if build.environment.paddle_commit != commit and not head.environment.python_change
    ]
    reused = baselines(check, base.environment, template)
    with transaction.atomic():
        waiting = Check.objects.filter(id=check.id, status=Check.Status.WAITING)
        if not waiting.update(status=Check.Status.RUNNING, problem=""):
            return
        at_head = {pick.path: pick for pick in picks if not pick.is_deleted}
        at_base = {p.base_path: p for p in picks if p.base_path and p.base_path not in reused}
        head_run = start_commit_run(check, "head", head, at_head, template, origin)
        base_run = start_commit_run(check, "base", base, at_base, template, origin)
        heads, bases = jobs_of(head_run), reused | jobs_of(base_run)
        for pick in picks:
            pick.head_job_id, pick.base_job_id = heads.get(pick.path), bases.get(pick.base_path)
        Pick.objects.bulk_update(picks, ["base_job", "head_job"], batch_size=200)
        Check.objects.filter(id=check.id).update(
            head_run=head_run,
            base_run=base_run,
            platform=head.environment.platform,
            unbuilt=unbuilt if check.source_changes.source else [],
        )
    check.refresh_from_db()


def start_commit_run(
    check: Check,
    role: Literal["base", "head"],
    build: TestedBuild,
    picks: dict[str, Pick],
    template: JobSpec,
    origin: Run.Origin,
) -> Run | None:
    specs = [
        template.model_copy(update={"file": path, "selectors": selectors(check, pick, role)})
        for path, pick in picks.items()
    ]
    if not specs:
        return None
    commit = check.tested if role == "head" else check.base
    title = wordings.HEAD_RUN if role == "head" else wordings.BASE_RUN
    return start_run(
        commit,
        build.environment,
        specs,
        title=title(change=check.pull or check),
        origin=origin,
        user=check.asked_by,
        wheel=build.wheel,
        notes=[build.why_untested] if build.why_untested else [],
        untrusted=role == "head" and bool(check.pull and check.pull.is_fork),
        approves=False,
    )


def selectors(check: Check, pick: Pick, role: Literal["base", "head"]) -> list[Selector]:
    """The base also runs a renamed test under its old name."""
    named = list(map(Selector.model_validate, pick.selectors))
    return named + [
        Selector(class_name=edit.was[1], case=edit.was[2])
        for edit in (check.source_changes.edits if named and role == "base" else ())
        if edit.was and edit.was[1:] != edit.test[1:] and edit.test[0] == pick.path
        if any(selects(selector, edit.test[1:]) for selector in named)
    ]


def jobs_of(run: Run | None) -> dict[str, int]:
    return dict(run.jobs.values_list("spec__file", "id")) if run else {}


def baselines(check: Check, environment: Environment, template: JobSpec) -> dict[str, int]:
    """By path, the latest job that ran the whole file at the base on an equal build."""
    same = ["platform", "paddle", "paddle_commit", "numpy", "python", "network_off", "sandboxed"]
    jobs = Job.objects.filter(
        run__commit__repository=check.base.repository,
        run__commit__sha=check.base.sha,
        status=Job.Status.DONE,
        collection__status__in=["ok", "no_cases"],  # a failed import may have been the host's fault
        **{f"run__environment__{name}": getattr(environment, name) for name in same},
    )
    return {job.path: job.id for job in jobs.iterator() if is_whole(job.job_spec(), template)}


def is_whole(spec: JobSpec, template: JobSpec) -> bool:
    is_plain = (
        not (spec.selectors or spec.enabled_only or spec.seed) and spec.timeout == template.timeout
    )
    return is_plain and spec.part.count == 1 and all(mode in spec.modes for mode in template.modes)

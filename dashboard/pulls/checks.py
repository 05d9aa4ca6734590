"""A check's life: planned from git, started on both sides, concluded from the results."""

from dataclasses import dataclass

from django.db import transaction

from dashboard.catalog.git import GitError
from dashboard.catalog.models import Commit, Repository
from dashboard.catalog.names import TestName
from dashboard.pulls import picking
from dashboard.pulls.diffs import Diff
from dashboard.pulls.models import Check, Pick
from dashboard.runs.models import Environment, Job, Run
from dashboard.runs.modes import all_modes
from dashboard.runs.planning.starting import MAX_FILES, specs_for_names, start_run
from runner import JobSpec, Mode, SetupError

ASKED_FOR = "asked for"


def merge_base(repository: Repository, base: str, head: str) -> str:
    base, head = repository.git.resolve(base), repository.git.resolve(head)
    try:
        found = repository.git.call("merge-base", base, head)
    except GitError:
        raise SetupError(f"{base[:10]} and {head[:10]} share no commit in this copy.") from None
    if found == head:
        raise SetupError(
            f"{head[:10]} is already part of {base[:10]}, so there is nothing to check."
        )
    return found


def plan(
    repository: Repository, base: str, head: str, modes: list[Mode], more_tests: list[str]
) -> tuple[Check, list[Pick]]:
    """Neither is saved, and nothing of either commit is run."""
    base, head = merge_base(repository, base, head), repository.git.resolve(head)
    with Diff.between(repository.git, base, head) as diff:
        reading, reasons = diff.reading(), picking.pick(diff)
        named = specs_for_names(map(TestName.parse, more_tests), diff.after, modes)
    picks = {path: Pick(path=path, reasons=why) for path, why in reasons.items()}
    for spec in named:
        selectors = [selector.model_dump() for selector in spec.selectors]
        pick = picks.setdefault(spec.file, Pick(path=spec.file, reasons=[], selectors=selectors))
        pick.reasons.append(ASKED_FOR)
    if len(picks) > MAX_FILES:
        raise SetupError(f"A check can have at most {MAX_FILES:,} files.")
    for path, pick in picks.items():
        pick.base_path = reading.moves.get(path, path if path in diff.before else "")
        pick.is_deleted = path not in diff.after
    check = Check(
        base=repository.commit_aside(base),
        head=repository.commit_aside(head),
        modes=[mode.name for mode in modes],
        more_tests=more_tests,
        reading=reading.model_dump(mode="json"),
        status=Check.Status.WAITING,
    )
    return check, sorted(picks.values(), key=str)


def only_named(check: Check, picks: list[Pick]) -> list[Pick]:
    check.left_out = [pick.path for pick in picks if ASKED_FOR not in pick.reasons]
    return [pick for pick in picks if ASKED_FOR in pick.reasons]


@transaction.atomic
def save(check: Check, picks: list[Pick]) -> Check:
    check.save()
    for pick in picks:
        pick.of_check = check
    Pick.objects.bulk_create(picks, batch_size=1000)
    return check


@dataclass(frozen=True)
class TestedBuild:
    """The Paddle that one side runs on."""

    environment: Environment
    wheel: str = ""

    @classmethod
    def of(cls, installed: Environment, commit: Commit, wheel: str) -> "TestedBuild":
        return cls(installed.with_wheel(commit.sha), wheel) if wheel else cls(installed)


def builds(
    check: Check, installed: Environment, base_wheel: str, head_wheel: str
) -> tuple[TestedBuild, TestedBuild]:
    """Where the source is the same on both sides, one wheel serves both."""
    base = TestedBuild.of(installed, check.base, base_wheel)
    head = TestedBuild.of(installed, check.head, head_wheel)
    if not check.reading["source"] and not (base_wheel and head_wheel):
        return (head, head) if head_wheel else (base, base)
    return base, head


def start(
    check: Check,
    base: TestedBuild,
    head: TestedBuild,
    origin: Run.Origin,
    timeout: float | None = None,
) -> None:
    picks = list(check.picks.all())
    modes = [mode for name, mode in all_modes().items() if name in check.modes]
    usual = JobSpec(file="", modes=modes, timeout=timeout)
    sides = {"base": (check.base, base), "head": (check.head, head)}
    unbuilt = [
        side for side, (at, build) in sides.items() if build.environment.paddle_commit != at.sha
    ]
    reused = baselines(check, base.environment, usual)
    with transaction.atomic():
        waiting = Check.objects.filter(id=check.id, status=Check.Status.WAITING)
        if not waiting.update(status=Check.Status.RUNNING, problem=""):
            return
        at_head = {pick.path: pick for pick in picks if not pick.is_deleted}
        at_base = {p.base_path: p for p in picks if p.base_path and p.base_path not in reused}
        head_run = run_side(check, "head", head, at_head, usual, origin)
        base_run = run_side(check, "base", base, at_base, usual, origin)
        heads, bases = jobs_of(head_run), reused | jobs_of(base_run)
        for pick in picks:
            pick.head_job_id, pick.base_job_id = heads.get(pick.path), bases.get(pick.base_path)
        Pick.objects.bulk_update(picks, ["base_job", "head_job"], batch_size=200)
        Check.objects.filter(id=check.id).update(
            head_run=head_run,
            base_run=base_run,
            platform=head.environment.platform,
            unbuilt=unbuilt if check.reading["source"] else [],
        )
    check.refresh_from_db()


def run_side(
    check: Check,
    side: str,
    build: TestedBuild,
    picks: dict[str, Pick],
    usual: JobSpec,
    origin: Run.Origin,
) -> Run | None:
    specs = [
        JobSpec.model_validate(dict(usual) | {"file": path, "selectors": pick.selectors})
        for path, pick in picks.items()
    ]
    if not specs:
        return None
    commit: Commit = getattr(check, side)
    is_strangers = side == "head" and bool(check.pull and check.pull.is_fork)
    return start_run(
        commit,
        build.environment,
        specs,
        title=f"The {side} of {check.pull or check}",
        origin=origin,
        user=check.asked_by,
        wheel=build.wheel,
        untrusted=is_strangers,
    )


def jobs_of(run: Run | None) -> dict[str, int]:
    return dict(run.jobs.values_list("spec__file", "id")) if run else {}


def baselines(check: Check, environment: Environment, usual: JobSpec) -> dict[str, int]:
    """The latest jobs that already did all that the base's would, on an equal build."""
    same = ["platform", "paddle", "paddle_commit", "numpy", "python", "network_off", "sandboxed"]
    jobs = Job.objects.filter(
        run__commit__repository=check.base.repository,
        run__commit__sha=check.base.sha,
        status=Job.Status.DONE,
        collection__status__in=["ok", "no_cases"],  # a failed import may have been the host's fault
        **{f"run__environment__{name}": getattr(environment, name) for name in same},
    )
    return {job.path: job.id for job in jobs.iterator() if is_whole(job.job_spec(), usual)}


def is_whole(spec: JobSpec, usual: JobSpec) -> bool:
    is_usual = (
        not (spec.selectors or spec.enabled_only or spec.seed) and spec.timeout == usual.timeout
    )
    return is_usual and spec.part.count == 1 and all(mode in spec.modes for mode in usual.modes)

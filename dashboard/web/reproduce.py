import shlex

from dashboard.runs.models import Result
from runner import FAILING
from runner.worker.wheels import without_secrets


def command_for(result: Result) -> str:
    """The shell command that runs this test in this mode again: `debug`, for a failure."""
    spec = result.job.job_spec()
    # `debug` makes one attempt, so it may not show a failure that comes and goes.
    is_debug = result.outcome in FAILING and not result.flaky
    command = [
        "pirboard",
        "debug" if is_debug else "run",
        "--repo",
        result.commit.repository.address,
    ]
    command += ["--rev", result.commit.sha[:12], "--python", result.environment.interpreter]
    if result.across and result.across_finding and not is_debug:
        command += ["--mode", result.across["mode"]]
    command += ["--mode", result.mode]
    if is_debug and result.variant:
        command += ["--variant", result.variant]
    if wheel := result.job.run.wheel:
        command += ["--wheel", without_secrets(wheel)]
        if result.environment.paddle_commit != result.commit.sha:
            command += ["--wheel-commit", result.environment.paddle_commit]
    if base := result.environment.python_base:
        command += ["--base", base[:12]]
    if spec.timeout and not is_debug:
        command += ["--timeout", f"{spec.timeout:g}"]
    if spec.seed:
        command += ["--seed", str(spec.seed)]
    if not (spec.fork or is_debug):
        command.append("--no-fork")
    file = f"./{spec.file}" if spec.file.startswith("-") else spec.file
    return shlex.join([*command, f"{file}::{result.test}"])

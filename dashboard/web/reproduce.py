import shlex

from dashboard.runs.models import Result
from runner.worker.wheels import without_secrets


def command_for(result: Result) -> str:
    """The shell command that runs this test in this mode again."""
    spec = result.job.job_spec()
    command = ["pirboard", "run", "--repo", result.commit.repository.address]
    command += ["--rev", result.commit.sha[:12], "--python", result.environment.interpreter]
    if result.across and result.across_finding:
        command += ["--mode", result.across["mode"]]
    command += ["--mode", result.mode]
    if wheel := result.job.run.wheel:
        command += ["--wheel", without_secrets(wheel)]
        if result.environment.paddle_commit != result.commit.sha:
            command += ["--wheel-commit", result.environment.paddle_commit]
    if base := result.environment.python_base:
        command += ["--base", base[:12]]
    if spec.timeout:
        command += ["--timeout", f"{spec.timeout:g}"]
    if spec.seed:
        command += ["--seed", str(spec.seed)]
    if not spec.fork:
        command.append("--no-fork")
    file = f"./{spec.file}" if spec.file.startswith("-") else spec.file
    return shlex.join([*command, f"{file}::{result.test}"])

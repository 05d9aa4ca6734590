import shlex

from dashboard.runs.models import Result
from runner.worker.wheels import shown


def command_for(result: Result) -> str:
    """The shell command that runs this test in this mode again."""
    spec = result.job.job_spec()
    words = ["pirboard", "run", "--repo", result.commit.repository.address]
    words += ["--rev", result.commit.sha[:12], "--python", result.environment.interpreter]
    if result.across and result.across_finding:
        words += ["--mode", result.across["mode"]]
    words += ["--mode", result.mode]
    if wheel := result.job.run.wheel:
        words += ["--wheel", shown(wheel)]
    if spec.timeout:
        words += ["--timeout", f"{spec.timeout:g}"]
    if spec.seed:
        words += ["--seed", str(spec.seed)]
    if not spec.fork:
        words.append("--no-fork")
    file = f"./{spec.file}" if spec.file.startswith("-") else spec.file
    return shlex.join([*words, f"{file}::{result.test}"])

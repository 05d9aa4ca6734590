"""Time the next-steps and numerics pages on made-up results, before and after more history.

python benchmarks/insights.py --files 920 --commits 2
"""

import argparse
import os
import random
import secrets
import subprocess
import tempfile
import time
from pathlib import Path

import django

TESTS = 25  # in each file
SOURCE = "class TestOp(OpTest):\n" + "".join(
    f"    def test_{n}(self):\n        self.check_output()\n" for n in range(TESTS)
)
PAGES = ["blockers/", "ready/", "flaky/", "compare/?first=run:1&second=run:{last}"]
PAGES += [
    f"numerics/{name}/" for name in ("near", "failing", "grown", "loosened", "loose", "zeros")
]
PAGES += ["numerics/across/", "numerics/precision/", "tests/1/", "tests/1/tolerance/"]


def git(folder, *words):
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True)


def made_up(path, number, mode, chance):
    from pirboard import runner

    luck, diff = chance.random(), 10 ** chance.uniform(-12, -6)
    figures = {"max_abs_diff": diff, "max_rel_diff": diff, "tolerance_used": diff / 1e-6}
    place = {"file": path, "line": 2 * number + 3, "function": "f", "source": "", "check": "close"}
    check = runner.Comparison(
        **place,
        **figures,
        dtype="float64",
        shapes=[],
        atol=1e-6,
        rtol=0,
        passed=True,
        count=1,
        scale=1,
        site="f: a",
    )
    ending = {"outcome": "pass", "proof": "proven", "comparisons": [check], "assertions": 1}
    if luck < 0.15:
        ending = {"outcome": "error", "cause": f"Error: {chance.randrange(500)}", "log": "x" * 2000}
    names = {"file": path, "class": "TestOp", "case": f"test_{number}", "variant": "", "mode": mode}
    subject = {"operator": Path(path).stem, "precision": "float64", "tested_precision": "float64"}
    across = runner.Across(mode="legacy", values=1, max_abs_diff=diff if luck > 0.9 else 0)
    return runner.Result(
        **names, **ending, **subject, enabled=luck > 0.5, observed=[mode], across=across
    )


def store_a_run(repository, paths, chance):
    from django.db import transaction

    from pirboard import runner
    from pirboard.dashboard.runs import planning, storing, tracking
    from pirboard.dashboard.runs.models import Environment, Platform, Run

    platform, _ = Platform.objects.get_or_create(name="cpu", cinn=False)
    environment, _ = Environment.objects.get_or_create(
        platform=platform, network_off=True, sandboxed=True
    )
    specs = [runner.JobSpec(file=path, modes=list(runner.MODES.values())) for path in paths]
    tip = tracking.follow(repository)
    run = planning.start_run(tip, environment, specs, title="", origin=Run.Origin.COMMAND)
    shared = {"class": "TestOp", "family": "op_test", "variants": [""], "enabled": []}
    origin = runner.Origin(owner="TestOp", classes=["TestOp"])
    tests = [runner.CollectedTest(case=f"test_{n}", origin=origin, **shared) for n in range(TESTS)]
    for job in run.jobs.all():
        results = [
            made_up(job.path, n, mode, chance) for n in range(TESTS) for mode in runner.MODES
        ]
        with transaction.atomic():
            storing.store(
                job, [runner.Collection(file=job.path, status="ok", tests=tests), *results]
            )
    run.jobs.update(status="done")
    Run.objects.filter(id=run.id).update(finished_at=run.created_at)
    return run


def time_pages(last):
    from django.test import Client

    for page in PAGES:
        seconds = []
        for _ in range(2):
            start = time.process_time()
            assert (
                Client(SERVER_NAME="localhost").get("/" + page.format(last=last)).status_code == 200
            )
            seconds.append(time.process_time() - start)
        print(f"{page:42} {seconds[0]:5.2f} s of CPU, then {seconds[1]:5.2f} s", flush=True)


def measure(folder, files, commits):
    from django.conf import settings
    from django.core.management import call_command

    from pirboard.dashboard.catalog import registry, sources
    from pirboard.dashboard.runs import tracking

    settings.PUBLIC = True
    call_command("migrate", verbosity=0)
    paths = [f"test/legacy_test/test_{number}.py" for number in range(files)]
    (folder / "test/legacy_test").mkdir(parents=True)
    for path in paths:
        (folder / path).write_text(SOURCE)
    (folder / "test/legacy_test/op_test.py").write_text("def check_output(check_pir=False): ...")
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(folder, *words)
    repository, chance = sources.open_repository(str(folder), "HEAD"), random.Random(0)
    tracking.serve(repository, "HEAD")
    registry.register(repository, ["test"])
    for count in range(1, commits + 1):
        git(folder, "commit", "--allow-empty", "-m", "Next")
        start = time.process_time()
        run = store_a_run(repository, paths, chance)
        print(f"Stored run {count} in {time.process_time() - start:.0f} s of CPU", flush=True)
        if count in (1, commits):
            time_pages(run.id)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=920, help=f"of {TESTS} tests each")
    parser.add_argument("--commits", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["PIRBOARD_HOME"] = temporary
        os.environ["PIRBOARD_SECRET_KEY"] = secrets.token_urlsafe()
        os.environ["DJANGO_SETTINGS_MODULE"] = "pirboard.dashboard.settings"
        django.setup()
        measure(Path(temporary, "repository"), options.files, options.commits)

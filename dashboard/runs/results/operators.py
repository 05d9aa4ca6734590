"""Keeps each test's operators up to date as its results arrive."""

import hashlib
import re

import runner
from dashboard.runs.models import Job, OperatorSet, OperatorUse
from dashboard.runs.results import bulk

NAME = re.compile(r"\w{1,80}", re.ASCII)

Operators = dict[str, bool | None]


def apply_results(job: Job, results: list[tuple[int, runner.Result]]) -> None:
    """Each result comes with its test's id. One that ran no program tells nothing."""
    commit = job.run.commit
    results = [(test, result) for test, result in results if result.operators]
    if not (results and commit.on_branch):
        return
    stored = OperatorUse.objects.filter(test__in={test for test, _ in results})
    rows = stored.values_list("test", "mode", "depth", "job_number", "operators__text")
    later, held = set(), dict[tuple[int, str], Operators]()
    for test, mode, depth, job_number, text in rows:
        if depth > commit.depth:
            later.add((test, mode))
        elif job_number == job.id:
            held[test, mode] = OperatorSet.parse(text)
    texts = {}
    for test, result in results:
        if (key := (test, result.mode)) not in later:
            own = held.setdefault(key, {})
            own |= {name: rule for name, rule in result.operators.items() if NAME.fullmatch(name)}
            texts[key] = OperatorSet.text_of(own)
    ids, shared = set_ids(set(texts.values())), {"depth": commit.depth, "job_number": job.id}
    uses = [
        shared | {"test_id": test, "mode": mode, "operators_id": ids[text]}
        for (test, mode), text in texts.items()
    ]
    bulk.write(OperatorUse, uses, key=["test_id", "mode"])


def set_ids(texts: set[str]) -> dict[str, int]:
    digests = {hashlib.sha256(text.encode()).hexdigest()[:32]: text for text in texts}
    stored = OperatorSet.objects.filter(digest__in=digests).values_list("digest", "id")
    known = dict(stored)
    # In order, or two jobs that add the same sets could wait for each other.
    if new := sorted(digests.keys() - known.keys()):
        sets = [OperatorSet(digest=digest, text=digests[digest]) for digest in new]
        OperatorSet.objects.bulk_create(sets, ignore_conflicts=True)
        known = dict(stored.all())
    return {text: known[digest] for digest, text in digests.items()}

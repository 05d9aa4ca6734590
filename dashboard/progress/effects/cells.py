"""What happened between two results of a test in a mode, for Compare, which has thousands."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache as memoized
from functools import lru_cache
from typing import Any, NamedTuple

from django.core.cache import cache

from dashboard.catalog.git import GitError
from dashboard.catalog.models import Repository
from dashboard.grouping import grouped
from dashboard.history.objects import GitBlobs
from dashboard.id_lists import id_list
from dashboard.progress.effects.edits import TestEdit, TestVersion
from dashboard.progress.effects.judging import SourceFacts, TestAtCommit, by_mode, judge
from dashboard.progress.effects.verdicts import Effect, Verdict
from dashboard.progress.effects.written import SourceAtCommit, WrittenMethod
from dashboard.runs.models import Result, Run
from runner.batching import batches
from runner.messages import dump, load

BRIEF = ("mode", "variant", "enabled", "outcome", "proof", "value_check", "asked", "assertions")
GOOD_NEWS = (Effect.FIXED, Effect.ENABLED)
READING_SECONDS = 2  # for one request. What was read is kept, and the next request goes on.
KEPT_SECONDS = 24 * 3600
BATCH = 500


class Standing(NamedTuple):
    state: str
    result: int


Pair = tuple[Standing, Standing]
Found = tuple[str, str]  # an effect, and its detail. The effect is empty if it is not known yet.


def effects_of(repository: Repository, pairs: list[Pair]) -> dict[Pair, Found]:
    """Good news stands only once the test's results and source have been read in full."""
    facts = brief_facts({side.result for pair in pairs for side in pair})
    found: dict[Pair, Found] = {
        (old, new): (brief_effect(old.state, facts[old.result], new.state, facts[new.result]), "")
        for old, new in pairs
    }
    good = sorted(pair for pair in pairs if found[pair][0] in GOOD_NEWS)
    if not good:
        return found
    # A restored database may give the same ids to other results.
    latest = Result.objects.values_list("created_at").get(id=good[-1][1].result)
    key = f"effects:{hashlib.sha256(repr((good, latest)).encode()).hexdigest()}"
    read = load(cache.get(key, []))
    if len(read) < len(good):
        read += full_effects(repository, good[len(read) :])
        cache.set(key, dump(read), KEPT_SECONDS)
    read += [("", "")] * (len(good) - len(read))
    return found | {pair: (effect, why) for pair, (effect, why) in zip(good, read, strict=True)}


def brief_facts(ids: set[int]) -> dict[int, tuple[Any, ...]]:
    rows = Result.objects.filter(id__in=id_list(ids)).values_list("id", *BRIEF, "observed")
    return {row[0]: (*row[1:-2], bool(row[-2]), tuple(row[-1])) for row in rows}


@lru_cache(maxsize=4096)
def brief_effect(was: str, old: tuple[Any, ...], now: str, new: tuple[Any, ...]) -> str:
    """Thousands of tests fare alike, so each pattern is judged once."""
    return judge(in_brief(was, old), in_brief(now, new), SourceFacts()).change.value


def in_brief(state: str, facts: tuple[Any, ...]) -> TestAtCommit:
    fields = dict(zip((*BRIEF, "observed"), facts, strict=True))
    result = Result(**fields, comparisons=[], order_dependent=False)
    return TestAtCommit("ran", state=state, result=result, variants={"": result})


def full_effects(repository: Repository, pairs: list[Pair]) -> Iterator[Found]:
    """Those of the first pairs, for as long as there is time."""
    deadline = time.monotonic() + READING_SECONDS
    with closing(GitBlobs(repository.git)) as blobs:

        @memoized
        def source_at(sha: str) -> SourceAtCommit:
            with suppress(GitError):  # a commit that has been pruned
                return SourceAtCommit(blobs, repository.git.python_files(sha) if sha else {})
            return SourceAtCommit(blobs, {})

        for batch in batches(pairs, BATCH):
            results = with_siblings(side.result for pair in batch for side in pair)
            for pair in batch:
                versions = []
                for own, siblings in (results[side.result] for side in pair):
                    is_committed = own.job.run.scratch != Run.Scratch.EDITS
                    source = source_at(own.commit.sha if is_committed else "")
                    name = own.job.spec["file"], own.test.class_name, own.test.case
                    versions.append(TestVersion(WrittenMethod(source, *name), by_mode(siblings)))
                old, new = (version.by_mode[own.mode] for version in versions)
                edit = TestEdit(base=versions[0], head=versions[1])
                judgement = judge(old, new, SourceFacts(edit.losses))
                is_good = judgement.verdict == Verdict.SUCCESS
                yield judgement.change.value, "" if is_good else judgement.detail
                if time.monotonic() > deadline:
                    return


def with_siblings(ids: Iterable[int]) -> dict[int, tuple[Result, list[Result]]]:
    """Each result, with those that its job gave for the test in every mode and variant."""
    places = Result.objects.filter(id__in=list(ids)).values_list("job", "test")
    jobs, tests = map(set, zip(*places, strict=True))
    results = Result.objects.filter(job__in=jobs, test__in=tests).defer("other_attempts", "log")
    results = results.prefetch_related("job__run", "test", "commit")
    groups = grouped(results, lambda result: (result.job_id, result.test_id))
    return {result.id: (result, group) for group in groups.values() for result in group}

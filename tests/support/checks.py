"""Plays the worker's part in a check."""

import runner
from dashboard.pulls import pushes
from dashboard.runs.models import Job
from tests.support.world import collection, result


def branch(world, files, name="work"):
    world.checkout.git("switch", "-qC", name, "main")
    sha = world.checkout.commit(files)
    world.checkout.git("switch", "-q", "main")
    return sha


def in_all_modes(*results):
    """The modes that are not given are not applicable."""
    given = {(each.case, each.variant, each.mode) for each in results}
    rest = {(case, variant, mode) for case, variant, _ in given for mode in runner.MODES} - given
    fill = [
        result(c, "not_applicable", variant=v, mode=m, enabled=False) for c, v, m in sorted(rest)
    ]
    return [*results, *fill]


def report(world, run, events):
    for job in Job.objects.filter(run=run, status="queued"):
        lease, own = world.claim(job), list(events)
        if not (own and isinstance(own[0], runner.Collection)):
            cases, variants = (
                sorted({getattr(e, name) for e in own}) for name in ("case", "variant")
            )
            own = [collection(*cases, variants=variants), *in_all_modes(*own)]
        world.report(lease, *own)
        world.finish(lease)


def finish(world, check, base, head):
    report(world, check.base_run, base)
    report(world, check.head_run, head)
    pushes.advance_all(world.repository)
    check.refresh_from_db()
    return check

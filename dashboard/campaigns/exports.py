"""A campaign as a tracking issue's table, and as CSV."""

import csv
import io
import re
from collections.abc import Iterable

from django.utils.translation import gettext as _

from dashboard.campaigns.progress import CampaignFile, CampaignProgress
from dashboard.runs.states import State
from runner.text import code_span, printable

FORMULA = re.compile(r'(^|;)([\s"]*[=+\-@＝＋－＠])')
COLUMNS = ["file", "stage", "tests", *State.values, "claimed_by", "note", "open_pr", "merged_prs"]


def markdown(standing: CampaignProgress, tasks: list[CampaignFile]) -> str:
    """The totals are the whole campaign's, whichever tasks are listed."""
    merged, tally = standing.merged_prs(), standing.tally
    facts = {
        "name": code_span(standing.campaign),
        "mode": code_span(tally.mode),
        "platform": code_span(standing.platform or _("no platform")),
        "commit": standing.campaign.repository.tip,
        "migrated": f"{tally.migrated:,}",
        "applicable": f"{tally.applicable:,}",
    }
    if tally.percent is None:
        totals = _("%(name)s: not measured in %(mode)s on %(platform)s.") % facts
    else:
        totals = (
            _(
                "%(name)s: %(migrated)s of %(applicable)s known tests are migrated to %(mode)s on "
                "%(platform)s, by their latest results up to %(commit)s."
            )
            % facts
        )
    legend = table(
        [*(f"{stage.symbol} {stage.label}" for stage, _count in standing.stages), _("Files")],
        [[*(count for _stage, count in standing.stages), len(standing.tasks)]],
    )
    heads = [_("No."), _("File"), _("Stage"), _("Migrated"), _("Claimed by"), _("PRs"), _("Note")]
    numbers = {task.id: number for number, task in enumerate(standing.tasks, 1)}
    rows = ([numbers[task.id], *cells(task, merged.get(task.file.path, []))] for task in tasks)
    return f"{totals}\n\n{legend}\n\n{table(heads, rows)}\n"


def cells(task: CampaignFile, merged: list[int]) -> list[str]:
    held, tally = task.held, task.tally
    prs = dict.fromkeys([*merged, *([held.pr] if held and held.pr else [])])
    measured = f"{tally.migrated}/{tally.applicable}" if tally.percent is not None else ""
    return [
        code_span(task.file.path),
        task.stage.symbol,
        measured or ("–" if tally.counts and not tally.applicable else _("not measured")),
        code_span(held.claim.user) if held else "",
        " ".join(f"#{pr}" for pr in prs),
        code_span(held.claim.note) if held else "",
    ]


def table(heads: list[str], rows: Iterable[list[object]]) -> str:
    # GitHub splits cells before it reads code spans, and a backslash can undo an escape.
    lines = ([str(cell).replace("|", "¦") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in [heads, ["---"] * len(heads), *lines])


def spreadsheet(standing: CampaignProgress, tasks: list[CampaignFile]) -> bytes:
    """With a byte order mark, without which Excel garbles Chinese."""
    text, merged = io.StringIO(), standing.merged_prs()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for task in tasks:
        held, counts = task.held, task.tally.counts
        figures = [counts.total(), *(counts[state] for state in State)]
        row = [task.file.path, task.stage.value, *(n if counts else "" for n in figures)]
        row += [held.claim.user.username, held.claim.note, held.pr or ""] if held else [""] * 3
        row.append(" ".join(f"#{pr}" for pr in merged.get(task.file.path, [])))
        writer.writerow(inert(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig")


def inert(text: str) -> str:
    """A cell may also start after a semicolon, in a spreadsheet that splits there."""
    return FORMULA.sub(r"\1'\2", printable(text))

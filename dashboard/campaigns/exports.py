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


def markdown(progress: CampaignProgress, files: list[CampaignFile]) -> str:
    """The totals are the whole campaign's, whichever files are listed."""
    merged, tally = progress.merged_prs(), progress.tally
    facts = {
        "name": code_span(progress.campaign),
        "mode": code_span(tally.mode),
        "platform": code_span(progress.platform or _("no platform")),
        "commit": progress.campaign.repository.tip,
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
        [*(f"{stage.symbol} {stage.label}" for stage, _count in progress.stages), _("Files")],
        [[*(count for _stage, count in progress.stages), len(progress.files)]],
    )
    heads = [_("No."), _("File"), _("Stage"), _("Migrated"), _("Claimed by"), _("PRs"), _("Note")]
    numbers = {file.id: number for number, file in enumerate(progress.files, 1)}
    rows = ([numbers[file.id], *cells(file, merged.get(file.status.path, []))] for file in files)
    return f"{totals}\n\n{legend}\n\n{table(heads, rows)}\n"


def cells(file: CampaignFile, merged: list[int]) -> list[str]:
    live_claim, tally = file.live_claim, file.tally
    prs = dict.fromkeys([*merged, *([live_claim.pr] if live_claim and live_claim.pr else [])])
    measured = f"{tally.migrated}/{tally.applicable}" if tally.percent is not None else ""
    return [
        code_span(file.status.path),
        file.stage.symbol,
        measured or ("–" if tally.counts and not tally.applicable else _("not measured")),
        code_span(live_claim.claim.user) if live_claim else "",
        " ".join(f"#{pr}" for pr in prs),
        code_span(live_claim.claim.note) if live_claim else "",
    ]


def table(heads: list[str], rows: Iterable[list[object]]) -> str:
    # GitHub splits cells before it reads code spans, and a backslash can undo an escape.
    lines = ([str(cell).replace("|", "¦") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in [heads, ["---"] * len(heads), *lines])


def spreadsheet(progress: CampaignProgress, files: list[CampaignFile]) -> bytes:
    """CSV with a byte order mark, without which Excel garbles Chinese."""
    text, merged = io.StringIO(), progress.merged_prs()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for file in files:
        live_claim, counts = file.live_claim, file.tally.counts
        figures = [counts.total(), *(counts[state] for state in State)]
        row = [file.status.path, file.stage.value, *(n if counts else "" for n in figures)]
        row += (
            [live_claim.claim.user.username, live_claim.claim.note, live_claim.pr or ""]
            if live_claim
            else [""] * 3
        )
        row.append(" ".join(f"#{pr}" for pr in merged.get(file.status.path, [])))
        writer.writerow(inert(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig")


def inert(text: str) -> str:
    """A cell may also start after a semicolon, in a spreadsheet that splits there."""
    return FORMULA.sub(r"\1'\2", printable(text))

"""Why a list or a claim was refused. A page translates these, and the API gives their English."""

from runner.messages import Wording

ALREADY_CLAIMED = Wording("campaign.already_claimed", "%(user)s has claimed this file.")
NOT_YOUR_CLAIM = Wording(
    "campaign.not_your_claim", "Only a maintainer can release someone else's claim."
)
NOT_TEXT = Wording(
    "campaign.not_text", "This is neither an .xlsx workbook nor text in UTF-8, GBK or UTF-16."
)
TOO_MANY_LINES = Wording("campaign.too_many_lines", "A list can have at most %(n)s lines.")
TOO_MANY_GLOBS = Wording("campaign.too_many_globs", "A list can have at most %(n)s globs.")
LINE_TOO_LONG = Wording("campaign.line_too_long", "A line is too long. Give one name on each line.")
WORKBOOK_TOO_LARGE = Wording(
    "campaign.workbook_too_large", "A workbook can have at most %(n)s MB when it is unpacked."
)
TOO_MANY_COLUMNS = Wording("campaign.too_many_columns", "A sheet can have at most %(n)s columns.")

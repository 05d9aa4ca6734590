"""Why a file, a commit or a whole history could not be read."""

from runner.messages import Wording

SYMLINK = Wording(
    "history.symlink", "It is a symbolic link. What it points to is read in its own place."
)
UNPARSABLE = Wording("history.unparsable", "It does not parse: %(error)s")
NO_BLOB = Wording("history.no_blob", "This copy of the repository lacks its contents.")
NO_TREE = Wording(
    "history.no_tree",
    "This copy lacks the commit's files. Its changes count with the next that has them.",
)
SHALLOW = Wording(
    "history.shallow", "This copy is shallow, so nothing before this commit was read."
)
MERGED_FROM_SIDE = Wording(
    "history.merged_from_side",
    "“%(subject)s” came from the side of this merge, and counts as part of it.",
)
LIST_NOT_FOLLOWED = Wording("history.too_complex", "It is missing, or too complex to follow.")
COMMAND_NOT_FOLLOWED = Wording(
    "history.command_not_followed", "pirboard cannot follow %(command)s."
)
READER_STOPPED = Wording("history.reader_stopped", "The reader stopped with status %(status)s.")

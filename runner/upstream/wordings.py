"""What a run says when it cannot follow a file's CMake lists."""

from runner.messages import Wording

COMMAND_NOT_FOLLOWED = Wording(
    "cmake.command_not_followed",
    "pirboard cannot follow %(command)s in %(path)s, so upstream may launch this file in another "
    "way, or not at all.",
)
LIST_NOT_FOLLOWED = Wording(
    "cmake.list_not_followed",
    "%(path)s is missing or too complex to follow, so upstream may launch this file in another "
    "way, or not at all.",
)

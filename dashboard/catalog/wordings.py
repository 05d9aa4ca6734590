"""Errors about repositories and test names, which a chore may store."""

from runner.messages import Wording

NO_COMMIT = Wording("catalog.no_commit", "The repository has no commit '%(rev)s'.")
CANNOT_FETCH = Wording("catalog.cannot_fetch", "Cannot fetch %(address)s: %(error)s")

NAME_TOO_LONG = Wording("catalog.name_too_long", "A name can have at most %(limit)s characters.")
MALFORMED_NAME = Wording(
    "catalog.malformed_name", "'%(name)s' is not PATH, FILE::Class or FILE::Class::method."
)
NO_FILE = Wording("catalog.no_file", "There is no file '%(path)s' at this commit.")
NO_TEST_FILE = Wording("catalog.no_test_file", "'%(path)s' names no test file at this commit.")
NOT_RELATIVE = Wording(
    "catalog.not_relative", "'%(path)s' is not a path relative to the repository's root."
)
DID_YOU_MEAN = Wording("catalog.did_you_mean", "Did you mean %(path)s?")

NEEDS_BUILD = Wording("catalog.needs_build", "Only a build can test the change to %(path)s.")
TOO_MANY_SOURCES = Wording(
    "catalog.too_many_sources", "Only a build can test a change to over %(limit)s source files."
)

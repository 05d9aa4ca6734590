"""The tests that a person adds to a check. A name that matches nothing is refused."""

import re
from contextlib import closing, suppress
from functools import cached_property

from dashboard.catalog.models import Repository, Test
from dashboard.catalog.names import TestName, selector_name
from dashboard.history.objects import GitBlobs
from dashboard.history.source.modules import Modules, Type
from dashboard.history.source.tree import Tree
from dashboard.pulls import wordings
from dashboard.runs.models import Collection
from runner import Selector, SetupError

# Only importing such a file tells which tests it has.
MAKES_TESTS = re.compile(r"globals\(\)|locals\(\)|setattr\(|parameteri[sz]e|load_tests|import \*")


class TestsAtCommit:
    """Looks names up without running any of the commit's code."""

    def __init__(self, repository: Repository, sha: str) -> None:
        self.repository, self.sha = repository, sha

    @cached_property
    def files(self) -> dict[str, str]:
        return self.repository.git.python_files(self.sha)

    def verify(self, lines: list[str]) -> None:
        for name in map(TestName.parse, lines):
            name.files(self.files)
            if name.selector and not self.may_have(name.path, name.selector):
                test = selector_name(name.selector)
                raise SetupError(wordings.NO_SUCH_TEST(path=name.path, test=test))

    def remaining(self, lines: list[str]) -> list[str]:
        """The names that still match, since a push may have deleted a test."""
        kept = []
        for line in lines:
            with suppress(SetupError):
                self.verify([line])
                kept.append(line)
        return kept

    def may_have(self, path: str, selector: Selector) -> bool:
        imported = Collection.objects.filter(
            job__file__repository=self.repository,
            job__file__path=path,
            job__run__commit__sha=self.sha,
            status=Collection.Status.OK,
        ).last()
        if imported is None:
            return self.may_declare(path, selector)
        tests = Test.objects.filter(id__in=list(imported.variants))
        return any(selects(selector, case) for case in tests.values_list("class_name", "case"))

    def may_declare(self, path: str, selector: Selector) -> bool:
        with closing(GitBlobs(self.repository.git)) as blobs:
            tree = Tree(blobs, {})
            for each, blob in self.files.items():
                tree.put(each, blob)
            module = Modules(tree)[path]
            cls = module.get(selector.class_name)
            if not module.is_read or MAKES_TESTS.search(module.outline.text):
                return True
            if not isinstance(cls, Type):
                return selector.class_name in module.names
            return selector.case in (None, *cls.tests) or not cls.is_certain


def selects(selector: Selector, case: tuple[str, str]) -> bool:
    return selector.class_name == case[0] and selector.case in (None, case[1])

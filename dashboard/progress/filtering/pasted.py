"""Recognises lines that people copy from a traceback, or from a test runner's output."""

import re

from dashboard.catalog.names import SUFFIXES

# What a log puts before a line: a time, the number of ctest's test, or pytest's mark.
MARGIN = re.compile(r"\s*(?:\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]? +)?(?:\d+: +)?(?:E {2,})?")
ERROR_START = re.compile(
    r"[\w.]*(?:[A-Za-z]Error|Exception|Warning|EnforceNotMet|SystemExit|StopIteration):(?!:)"
    r"|\([A-Z][a-z]+(?:[A-Z][a-z]+)+\) |\(at /"
    r"|\((?:Unimplemented|Unavailable|Fatal|External)\) |\[(?:Hint:|SignalInfo:|operator <)"
    r'|(?:C\+\+ )?Traceback \(|File "|Error Message Summary|Fatal Python error|Segmentation fault'
    r"|Check failed:|\d+ +\w+::[\w:~<>]+\(|[FE]\d{4} \d\d:"
)
# Each line that names a test, with the name that it stands for.
NAMING_LINES = [
    (re.compile(pattern), name)
    for pattern, name in [
        (r"(?:FAILED|ERROR|PASSED) (\S+\.py\S*)(?: - .*)?", r"\1"),
        (r"(\S+::\S+) (?:PASSED|FAILED|ERROR|SKIPPED)\b.*", r"\1"),
        (r"(?:FAIL: |ERROR: )?(test\w*) \(([\w.]+?)(?:\.\1)?\)(?: (?:\.\.\.|[\[(]).*)?", r"\2.\1"),
        (r"(?:FAIL: |ERROR: )?(?:setUp|tearDown)\w+ \(([\w.]+)\)", r"\1"),
        (r"(?:\d+/\d+ +)?(?:Test +#|Start +)\d+: (\S+)(?: \.+.*)?", r"\1"),
        (r"\d+ - (\S+) \([^()]+\)", r"\1"),
        (r'File "(\S*\btest_\w+\.py)", line \d+,? in \S+', r"\1"),
    ]
]
ABOVE_TESTS = re.compile(r"^.*/(?=test/)|^(?:\w+:)?/.*/(?=[^/]+\.py)|^(?:\.\.?/)+")
LINE_NUMBER = re.compile(r"(?<=\.py)(?:(?::\d+)+:?|[#?].*)$")
BETWEEN_PARTS = re.compile(r"::|\.(?!py\b)")
# What CMake adds to a file's stem when it registers the file once more.
CTEST_SUFFIX = re.compile(
    r"(test_\w+?)_(?:with_)?(?:pir|pt|prim|cinn|legacy|static_build|multi_thread|deprecated)"
)


def named_test(line: str) -> str:
    """The test that a line of pytest, unittest or ctest is about. Empty for any other text."""
    found = ((pattern.fullmatch(line), name) for pattern, name in NAMING_LINES)
    return next((match.expand(name) for match, name in found if match), "")


def parts_of(name: str) -> list[str]:
    """The folders and file, class and method in a test's name, however it is written."""
    name = ABOVE_TESTS.sub("", LINE_NUMBER.sub("", name.replace("\\", "/").strip("'`,;")))
    parts = BETWEEN_PARTS.split(SUFFIXES.sub("", name))
    return [part for part in parts if part not in ("", "__main__", "pd_op")]


def file_of_ctest_name(name: str) -> str:
    match = CTEST_SUFFIX.fullmatch(name)
    return f"{match[1]}.py" if match else ""

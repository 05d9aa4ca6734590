"""The file that `pirboard run --junit` writes. Only a proven pass is a pass there."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dashboard.catalog.models import Test
from dashboard.progress.activity.run_summary import FileSummary, RunSummary
from dashboard.runs.models import Collection, Result
from dashboard.runs.results.deciding import Decision
from dashboard.runs.results.reasons import explain
from dashboard.runs.states import State
from runner.text import printable

TAGS = {State.BROKEN: "failure", State.MIGRATED: "", State.READY: ""}  # the rest are skipped
NOTHING_TO_RUN = (
    Collection.Status.NO_CASES,
    Collection.Status.SKIPPED,
    Collection.Status.NOT_APPLICABLE,
)
COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def document(summary: RunSummary) -> str:
    root = Element("testsuites", name="pirboard")
    for file in summary.files:
        suite = SubElement(root, "testsuite", name=printable(file.file))
        suite.extend(list(cases(file)))
        count(suite)
    count(root)
    indent(root)
    return tostring(root, "unicode")


def count(element: Element) -> None:
    element.set("tests", str(len(element.findall(".//testcase"))))
    for name, tag in COUNTED.items():
        element.set(name, str(len(element.findall(f".//{tag}"))))


def cases(file: FileSummary) -> Iterator[Element]:
    module = printable(file.file.removesuffix(".py").replace("/", "."))
    if file.status != Collection.Status.OK:
        case = Element("testcase", classname=module, name="(file)")
        tag = "skipped" if file.status in NOTHING_TO_RUN else "error"
        SubElement(case, tag, type=file.status, message=printable(file.cause or file.status))
        yield case
    for test, verdicts in file.tests.items():
        yield from (case_of(module, test, verdict) for verdict in verdicts.values())


def case_of(module: str, test: Test, verdict: Decision[Result]) -> Element:
    state, result = verdict.state, verdict.result
    case = Element("testcase", time=f"{result.seconds:.3f}")
    case.set("classname", f"{module}.{printable(test.class_name)}")
    case.set("name", f"{printable(test.case)}[{result.mode}]")
    if tag := TAGS.get(state, "skipped"):
        message = printable(f"{state.value}: {explain(state, result)}")
        ending = SubElement(case, tag, type=state.value, message=message)
        if tag == "failure":  # XML has no place for a log's control characters
            ending.text = "\n".join(map(printable, result.traceback.splitlines()))
    return case

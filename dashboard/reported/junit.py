"""Reads JUnit XML as pytest and ctest write it, without keeping any of a test's output."""

from collections.abc import Iterable
from xml.sax import ContentHandler, SAXException
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser
from django.utils.translation import gettext as _

from dashboard.reported.models import ReportedOutcome
from dashboard.reported.tries import Entries, EntryName
from runner import SetupError

MAX_DEPTH = 50
MAX_TAG_MB = 16  # the parser holds a whole tag in memory, with its attributes
EARLIER_FAILURES = ("flakyFailure", "flakyError", "rerunFailure", "rerunError")


def read(chunks: Iterable[bytes]) -> Entries:
    parser, reader, unparsed = create_parser(forbid_dtd=True), CaseReader(), 0
    parser.setContentHandler(reader)
    try:
        for chunk in chunks:
            reader.has_advanced = False
            parser.feed(chunk)
            unparsed = 0 if reader.has_advanced else unparsed + len(chunk)
            if unparsed > MAX_TAG_MB * 2**20:
                limit = {"count": MAX_TAG_MB}
                raise SetupError(_("An XML tag can have at most %(count)s MB.") % limit)
        parser.close()
    except DefusedXmlException:
        raise SetupError(_("XML with a DOCTYPE or entities is refused.")) from None
    except (SAXException, LookupError, ValueError) as error:  # the last two: a strange encoding
        cause = {"cause": str(error).removeprefix("<unknown>:")}
        raise SetupError(_("This XML is damaged or cut short: %(cause)s.") % cause) from None
    return reader.entries


class CaseReader(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        self.entries, self.depth, self.has_advanced = Entries(), 0, False
        self.case: EntryName | None = None
        self.previous: EntryName | None = None
        self.is_pytest = False
        self.outcome = ReportedOutcome.PASS

    def characters(self, content: str) -> None:
        self.has_advanced = True

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self.has_advanced, self.depth = True, self.depth + 1
        if self.depth > MAX_DEPTH:
            raise SetupError(_("XML can be nested at most %(count)s deep.") % {"count": MAX_DEPTH})
        if name == "testsuite":
            self.is_pytest, self.previous = attrs.get("name") == "pytest", None
        elif name == "testcase":
            self.start_case(attrs)
        elif self.case:
            self.note(self.case, name, attrs.get("message", ""))

    def start_case(self, attrs: AttributesImpl) -> None:
        name, class_path = attrs.get("name", ""), attrs.get("classname", "")
        # ctest gives an entry's name twice, and marks a disabled one only by its status.
        self.case = EntryName(name, "" if class_path == name else class_path, attrs.get("file", ""))
        is_skipped = attrs.get("status") in ("disabled", "notrun")
        self.outcome = ReportedOutcome.SKIP if is_skipped else ReportedOutcome.PASS
        # pytest-rerunfailures writes each failed try as a bare case, just before the next try.
        if self.is_pytest and self.case == self.previous:
            self.entries.of(self.case).has_failed = True

    def note(self, case: EntryName, tag: str, message: str) -> None:
        if tag in ("failure", "error"):
            is_timeout = message.removeprefix("Failed: ").startswith(("Timeout ", "Timeout:"))
            is_timeout |= message == "Timeout"
            self.outcome = ReportedOutcome.TIMEOUT if is_timeout else ReportedOutcome.FAIL
        elif tag == "skipped" and self.outcome == ReportedOutcome.PASS:
            self.outcome = ReportedOutcome.SKIP
        elif tag in EARLIER_FAILURES:
            self.entries.of(case).add(ReportedOutcome.FAIL)

    def endElement(self, name: str) -> None:
        self.depth -= 1
        if name == "testcase" and self.case:
            self.entries.of(self.case).add(self.outcome)
            self.previous, self.case = self.case, None

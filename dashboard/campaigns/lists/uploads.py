"""Turns an uploaded file into text that can be shown, mended and read like a pasted list."""

import csv
import io
import zipfile
from typing import Any

import charset_normalizer
import openpyxl

from dashboard.campaigns import wordings
from dashboard.campaigns.lists.layout import MAX_LINES
from runner import SetupError

ENCODINGS = ["utf_8", "gb18030", "utf_16", "utf_16_le"]
MAX_UNPACKED_MB = 30
MAX_COLUMNS = 200


def text_of(data: bytes) -> str:
    if data.startswith(b"PK\x03\x04"):
        return workbook_text(data)
    # With so few encodings to choose from, no text is too odd to be taken.
    decoded = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=10).best()
    if decoded is None or "\0" in str(decoded):
        raise SetupError(wordings.NOT_TEXT())
    return str(decoded)


def workbook_text(data: bytes) -> str:
    """Each sheet as tab-separated rows, under a heading with its name."""
    text = io.StringIO()
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_MB * 2**20:
            raise SetupError(wordings.WORKBOOK_TOO_LARGE(n=MAX_UNPACKED_MB))
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            text.write(f"# {sheet.title}\n")
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(sheet_rows(sheet))
    except SetupError:
        raise
    except Exception:  # openpyxl lets through whatever a damaged file causes
        raise SetupError(wordings.NOT_TEXT()) from None
    return text.getvalue()


def sheet_rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    rows: list[list[str]] = []
    for row in sheet.iter_rows():
        if len(row) > MAX_COLUMNS:
            raise SetupError(wordings.TOO_MANY_COLUMNS(n=MAX_COLUMNS))
        if any(cells := list(map(cell_text, row))):
            rows.append(cells)
        if len(rows) > MAX_LINES:
            raise SetupError(wordings.TOO_MANY_LINES(n=f"{MAX_LINES:,}"))
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    return f"~~{cell.value}~~" if cell.font.strike else str(cell.value)

"""Changing some rows of a table that a person also edits, and keeping the rest."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from grader.core.errors import InputError
from grader.files.encoding import decode
from grader.files.table import Grid, as_text, grid_with, write_csv

Cells = Mapping[str, str]
# The line of a row, or None to add one, and its new cells, or None to remove it.
_Edit = tuple[int | None, Cells | None]

_NUMBER = re.compile(r"(0|[1-9]\d{0,5})(\.\d{1,2})?")


def with_rows(
    content: bytes, source: str, columns: Sequence[str], lines: Sequence[int], rows: Sequence[Cells]
) -> bytes:
    """The table with `rows` in place of those on these lines. Other columns keep their cells."""
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    content = content if content.strip() else write_csv([names]).encode()
    grid = grid_with(content, source, columns)
    grid.header.extend([name for name in names if grid.column(name) is None])
    edits = list(zip_longest(lines, rows))
    return _text(content, grid, edits) if grid.separator else _book(content, source, grid, edits)


def _text(content: bytes, grid: Grid, edits: Sequence[_Edit]) -> bytes:
    width = len(grid.header)
    rows = {line: row + [""] * (width - len(row)) for line, row in grid.rows}
    for line, cells in edits:
        row = rows.setdefault(line or max(rows, default=0) + 1, [""] * width)
        for name, text in (cells or {}).items():
            # Where semicolons separate, a spreadsheet takes 7.5 for a date.
            has_comma = grid.separator == ";" and name in ("score", "days")
            if has_comma and _NUMBER.fullmatch(text):
                text = text.replace(".", ",")
            row[grid.column(name) or 0] = as_text(text)
        if line and cells is None:
            del rows[line]
    lines = io.StringIO(decode(content).lstrip("\ufeff"), newline="").readlines()
    output = io.StringIO()
    output.writelines(lines[: grid.header_line - 1])
    ending = "\r\n" if lines[0].endswith("\r\n") else "\n"
    writer = csv.writer(output, delimiter=grid.separator, lineterminator=ending)
    writer.writerows([grid.header, *rows.values()])
    # Without the byte order mark, Excel misreads accents.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return output.getvalue().encode("utf-16" if is_wide else "utf-8-sig", "backslashreplace")


def _book(content: bytes, source: str, grid: Grid, edits: Sequence[_Edit]) -> bytes:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), rich_text=True)
    sheet = [each for each in book.worksheets if next(each.rows, None)][grid.sheet]
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        has_drawings = any(name.startswith("xl/drawings/drawing") for name in archive.namelist())
    # openpyxl drops drawings, and the values that formulas last had.
    if has_drawings or any(cell.data_type == "f" for row in sheet.rows for cell in row):
        raise InputError(
            f"{source} has formulas in its table, or charts or pictures, which saving it here "
            "would lose. Paste the table's values over it and remove any drawing, or use a CSV."
        )
    for column, name in enumerate(grid.header, 1):
        sheet.cell(grid.header_line, column, name or None)
    last = sheet.max_row
    while not any(cell.value is not None for cell in sheet[last]):
        last -= 1
    for line, cells in edits:
        if line is None:
            line = last = last + 1
        if cells is None:  # Blanked, since other sheets may refer to the rows below.
            for column in range(len(grid.header)):
                sheet.cell(line, column + 1).value = None
        for name, text in (cells or {}).items():
            cell = sheet.cell(line, (grid.column(name) or 0) + 1)
            is_number = name in ("score", "days") and _NUMBER.fullmatch(text)
            cell.value = float(text) if is_number else text or None
            cell.number_format = "General"
            if cell.data_type in ("f", "e"):
                cell.data_type = "s"
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()

"""The first sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from milviewer.core.errors import MilviewerError

MAX_WORKBOOK_BYTES = 200_000_000


def sheet_cells(path: Path, content: bytes) -> list[list[str]]:
    """The cells of the first sheet that is neither hidden nor empty, row by row."""
    try:
        if _unpacked_size(content) > MAX_WORKBOOK_BYTES:
            raise MilviewerError(
                f"{path} unpacks to more than {MAX_WORKBOOK_BYTES // 10**6} MB, the limit for a "
                "workbook. Save it as CSV."
            )
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = (
            one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible
        )
        sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in shown)
        sheet = next((sheet for sheet in sheets if sheet.height), None)
        rows = sheet.to_python(skip_empty_area=False) if sheet else []
        # A label merged down over several rows belongs to each of them.
        for (top, left), (bottom, _) in (sheet.merged_cell_ranges if sheet else None) or ():
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise MilviewerError(
            f"{path} is not a workbook that can be read. Save it as CSV UTF-8."
        ) from error
    return [[_text(cell) for cell in row] for row in rows]


def _unpacked_size(content: bytes) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return sum(member.file_size for member in archive.infolist())


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)

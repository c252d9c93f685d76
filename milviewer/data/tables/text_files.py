"""A table file's bytes, and their decoding to text."""

import io
import re
from itertools import islice
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.files import cannot_open

MAX_TABLE_BYTES = 1_000_000_000

# Unicode, and the code pages in which Windows saves "CSV". EUC-KR stands for Korean's, whose
# extension would also decode Western text such as "10 µM".
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_kr", "euc_jp"),
)
# A few accented labels are too little to go by: any code page scores up to about this on them.
_WESTERN_PRIOR = 0.045
_MIN_CONFIDENCE = 0.005
_SAMPLE_LINES = 1000


def read_content(path: Path, limit: int = MAX_TABLE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise MilviewerError(
                f"{path} is larger than the limit of {limit // 10**6:,} MB. Split it, or pass "
                "its content as arrays in Python."
            )
        with path.open("rb") as file:
            # A pipe tells no size.
            return file.read() if path.is_file() else file.read(limit)
    except OSError as error:
        raise cannot_open(path, error) from error


def decoded(path: Path, content: bytes) -> tuple[io.TextIOWrapper, tuple[str, ...]]:
    """The text, decoded strictly, and a note if its encoding is a guess."""
    import chardet

    sample = _telling_cells(content) or content
    guesses = chardet.detect_all(
        sample, True, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    confidence, encoding = max(
        (
            guess["confidence"] + _WESTERN_PRIOR * (guess["encoding"] == "cp1252"),
            guess["encoding"] or "",
        )
        for guess in guesses
    )
    try:
        if confidence < _MIN_CONFIDENCE:
            raise LookupError(encoding)
        content.decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise MilviewerError(
            f"{path} is not text, or its encoding cannot be told. Save it as CSV UTF-8."
        ) from error
    text = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    if encoding.startswith("utf") or content.isascii():
        return text, ()
    kind = "Western European" if encoding == "cp1252" else encoding
    return text, (
        f"{path.name} was read as {kind} text: if its letters look wrong, save it as CSV UTF-8.",
    )


def _telling_cells(content: bytes) -> bytes:
    """The distinct non-ASCII cells, as a sample to detect the encoding: ASCII drowns them."""
    if content.isascii() or b"\0" in content:  # UTF-16 cannot be cut at a byte.
        return b""
    lines = islice((line for line in io.BytesIO(content) if not line.isascii()), _SAMPLE_LINES)
    cells = (cell for line in lines for cell in re.split(rb"[,;/\t\r\n]", line))
    return b" ".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))

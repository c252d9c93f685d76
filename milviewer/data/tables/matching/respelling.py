"""What labelling tools do to a file's name, undone."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

_UPLOAD_PREFIX = re.compile(
    r"(?:.*/)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}|[0-9a-f]{8})[-_](?=[^/]+$)"
)
_ADDITIONS = re.compile(
    r".*/local-files/\?d="  # Label Studio's local storage
    r"|.*/upload/\d+/"  # and its uploads.
    r"|\?[^/]*=.*"  # A signed address.
    r"|_(?:jpe?g|png|bmp|tiff?|webp)\.rf\.\w+",  # Roboflow.
    re.IGNORECASE,
)
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,4}$", re.IGNORECASE)


def without_additions(cells: Sequence[str]) -> list[str]:
    """The names without upload prefixes, hashes, and the parts and escapes of a web address."""
    prefixes = [match[1] for cell in cells if (match := _UPLOAD_PREFIX.match(cell))]
    # Eight digits are also a date, so it takes a hexadecimal letter somewhere in the column.
    uploaded = 2 * len(prefixes) > len(cells) and not all(map(str.isdigit, prefixes))
    bare = (_UPLOAD_PREFIX.sub("", cell, 1) if uploaded else cell for cell in cells)
    return [unquote(_ADDITIONS.sub("", cell)) for cell in bare]


def without_extensions(cells: Sequence[str]) -> list[str]:
    """The names without extensions, for converted pictures and folders named after a slide."""
    return [_EXTENSION.sub("", cell) for cell in cells]


def as_uploaded(name: str) -> str:
    """A name as a web server stores it: "leaf (1).jpg" becomes "leaf_1.jpg"."""
    return re.sub(r"[^-\w./]", "", name.casefold().replace(" ", "_"))

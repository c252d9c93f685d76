"""JSON and JSON Lines as a table: a record for each row, and a column for each key."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from milviewer.core.errors import MilviewerError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def json_cells(path: Path, text: str) -> list[list[str]]:
    """The keys, and then each record's values."""
    try:
        records = [flat for record in _records(path, text) for flat in _flattened(record)]
        keys = list(dict.fromkeys(key for record in records for key in record))
        return [keys, *([_text(record.get(key)) for key in keys] for record in records)]
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise MilviewerError(
            f"{path} does not hold a record for each image. Export it as CSV, JSON-MIN or JSON "
            "Lines, with a file name and a label in each record."
        ) from error


def _records(path: Path, text: str) -> list[Any]:
    decoder, values, position = json.JSONDecoder(), [], 0
    text = text.rstrip()
    try:
        while position < len(text):
            while text[position].isspace():
                position += 1
            value, position = decoder.raw_decode(text, position)
            values.append(value)
    except ValueError as error:
        raise MilviewerError(f"{path} is not valid JSON ({error}). Export it again.") from error
    match values:
        case [list(records)]:
            return records
        case [dict(labels)] if all("." in name for name in labels):
            return [{"file": name, "label": label} for name, label in labels.items()]
        case [dict(document)] if any(isinstance(value, list) for value in document.values()):
            raise TypeError("a document, such as COCO's")
    return values


def _flattened(record: Any) -> Iterator[dict[str, Any]]:
    """Label Studio's full export nests a task's file under data, and its choices in annotations."""
    if not isinstance(record.get("data"), dict) or "annotations" not in record:
        yield record
        return
    for annotation in record["annotations"] or [{}]:
        results = () if annotation.get("was_cancelled") else annotation.get("result", ())
        chosen = {r["from_name"]: r["value"]["choices"] for r in results if r["type"] == "choices"}
        yield record["data"] | chosen


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)

from dataclasses import fields, is_dataclass
from typing import get_args, get_type_hints

from milviewer.workflow.inference.model import Model
from milviewer.workflow.storage.projects import Project
from milviewer.workflow.storage.schema import RECORDS


def records_in(annotation):
    if is_dataclass(annotation):
        yield annotation
    for inner in (
        get_type_hints(annotation).values() if is_dataclass(annotation) else get_args(annotation)
    ):
        yield from records_in(inner)


def test_the_schema_names_every_field_of_every_saved_record_and_nothing_else():
    saved = {*records_in(Model), *records_in(Project)}
    assert len({record.__name__ for record in saved}) == len(saved)
    held = {record.__name__: {field.name for field in fields(record)} for record in saved}
    assert held == {name: set(names.values()) for name, names in RECORDS.items()}

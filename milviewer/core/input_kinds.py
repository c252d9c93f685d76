"""The kinds of input: pictures, whose instances are regions, and tables of bags."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputKind:
    """The nouns for an input's bags and instances, and whether they are pictures."""

    bag: str
    instance: str
    has_pictures: bool


IMAGES = InputKind("image", "region", has_pictures=True)
CASES = InputKind("case", "region", has_pictures=True)
TABLE = InputKind("bag", "instance", has_pictures=False)

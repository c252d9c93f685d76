"""The kinds of input: pictures, whose instances are regions, and tables of bags."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputKind:
    """What its bags and instances are called, and whether they can be looked at."""

    bag: str
    instance: str
    has_pictures: bool


IMAGES = InputKind("image", "region", has_pictures=True)
CASES = InputKind("case", "region", has_pictures=True)
TABLE = InputKind("bag", "instance", has_pictures=False)

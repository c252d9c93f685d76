"""The errors that are meant for users."""

from pathlib import Path


class MilviewerError(ValueError):
    """Something that the user can put right. The message is one line: the cause and the remedy."""


class UnreadableImage(MilviewerError):
    """One file gives no picture. A run over many files lists it and goes on."""

    def __init__(self, path: Path | str, reason: str) -> None:
        super().__init__(path, reason)
        self.path = Path(path)
        self.reason = reason

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}."


class BackboneUnavailable(MilviewerError):
    """The DINOv2 weights are not on this machine, and could not be downloaded."""


def wrong_type(name: str, value: object, wanted: str) -> MilviewerError:
    return MilviewerError(f"{name} cannot be of type {type(value).__name__}: give {wanted}.")


class Cancelled(Exception):
    """The user stopped the job."""

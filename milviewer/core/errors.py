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


class FileInUse(MilviewerError):
    """Another program holds a file open, so what should replace it is at ``kept`` instead."""

    def __init__(self, path: Path, kept: Path) -> None:
        super().__init__(path, kept)
        self.path, self.kept = path, kept

    def __str__(self) -> str:
        return (
            f"{self.path} seems to be open in another program, so the result was saved beside it "
            f"as {self.kept.name}. Close it before you save under its name again."
        )


class BackboneUnavailable(MilviewerError):
    """DINOv2 cannot run: its weights could not be downloaded, or onnxruntime does not load."""


def import_remedy(error: ImportError) -> str:
    """What to do about a library that does not load."""
    if "DLL load failed" in str(error):
        return (
            "Microsoft's Visual C++ runtime seems to be missing or old: install it from "
            "https://aka.ms/vs/17/release/vc_redist.x64.exe and start milviewer again."
        )
    cause = str(error).strip().rpartition("\n")[2]
    return f"A library does not load ({cause}): install it, as the README describes."


def wrong_type(name: str, value: object, wanted: str) -> MilviewerError:
    return MilviewerError(f"{name} cannot be of type {type(value).__name__}: give {wanted}.")


class Cancelled(Exception):
    """The user stopped the job."""

"""Bytes that wait in memory while they are few, and otherwise in the temporary folder."""

from contextlib import suppress
from tempfile import SpooledTemporaryFile, gettempdir

from milviewer.core.errors import MilviewerError


class Spool(SpooledTemporaryFile[bytes]):
    def append(self, content: bytes) -> None:
        try:
            self.seek(0, 2)
            self.write(content)
            self.flush()
        except OSError as error:
            raise MilviewerError(
                f"Cannot write to the temporary folder {gettempdir()}: {error.strerror}. "
                "Free some space there, or name another folder in TMPDIR, and try again."
            ) from error

    def __del__(self) -> None:
        # On a full disk, closing tries once more to write.
        with suppress(OSError):
            self.close()

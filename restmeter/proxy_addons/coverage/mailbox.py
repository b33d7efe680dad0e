"""A temporary folder in which the API's processes leave their counters."""

from __future__ import annotations

import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from ..folder import RecordingError


class Mailbox:
    """The API can write here as whichever user it runs, until `close`.

    Only those who are told the folder's name can find it.
    """

    def __init__(self) -> None:
        try:
            self._outer = Path(tempfile.mkdtemp(prefix="restmeter-"))
            self._outer.chmod(0o711)
            self.path = self._outer / secrets.token_hex(16)
            self.path.mkdir()
            self.path.chmod(0o777)
        except OSError as error:
            raise RecordingError(
                f"code coverage needs a temporary folder: {error.strerror}. Set TMPDIR to one."
            ) from error

    def take(self, pattern: str) -> list[bytes]:
        """The content of these files, which are then deleted."""
        contents = []
        for path in sorted(self.path.glob(pattern)):
            with suppress(OSError):  # such as one that another user keeps to itself
                contents.append(path.read_bytes())
                path.unlink()
        return contents

    def close(self) -> None:
        shutil.rmtree(self._outer, ignore_errors=True)

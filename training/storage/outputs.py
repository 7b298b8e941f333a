"""The one writer of output files. A crash or a full disk leaves the old file whole."""

import os
import re
from pathlib import Path
from typing import NamedTuple

PARTIAL = ".partial"
_ENOUGH_TO_TELL = 4096


class Kind(NamedTuple):
    name: str
    start: bytes
    """A pattern that the first bytes of such a file match."""


PAGE = Kind("a web page", rb"(?i)<!doctype html")
RATINGS = Kind("a table of ratings", rb"agent,rating,")
MODEL = Kind("an ONNX model", rb"\x08.\x12\x07pytorch")
CHECKPOINT = Kind("a checkpoint", rb'.{8}\{"__metadata__":\{"chinchon"')


def write_atomically(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():  # a pipe or a device is written to, not replaced
        path.write_bytes(content)
        return
    path = path.resolve()  # and a link stays a link
    partial = path.with_name(path.name + PARTIAL)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


class Output:
    """A file that a user has named. It is refused now, rather than after the work that it is to
    hold, and it replaces only an empty file or one of its own kind."""

    def __init__(self, path: str | os.PathLike[str], kind: Kind) -> None:
        self.path, self._kind = Path(path).expanduser(), kind
        self._check()

    def write(self, content: bytes) -> None:
        self._check()
        write_atomically(self.path, content)

    def _check(self) -> None:
        path = self.path
        if path.is_dir():
            raise ValueError(f"cannot write {path}: it is a folder")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise ValueError(f"cannot write {path}: it is read-only, or its folder is missing")
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(_ENOUGH_TO_TELL)
            if start and not re.match(self._kind.start, start, re.DOTALL):
                raise ValueError(f"{path} exists and is not {self._kind.name}: name another")

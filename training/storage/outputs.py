"""The one writer of output files. A crash or a full disk leaves the old file whole."""

import os
from pathlib import Path

PARTIAL = ".partial"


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


def check_writable(path: str | os.PathLike[str] | None) -> None:
    """Refuse an output file now, rather than after the work that it is to hold."""
    if path is None:
        return
    if Path(path).is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if not os.access(path if Path(path).exists() else Path(path).parent, os.W_OK):
        raise ValueError(f"cannot write {path}: it is read-only, or its folder is missing")

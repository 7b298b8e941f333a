"""The one writer of output files. A crash or a full disk leaves the old file whole."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import BinaryIO, NamedTuple
from uuid import uuid4

from chinchon_env.errors import AgentError, InputError

from ..interrupts import uninterrupted

PARTIAL = ".partial"
STOPS = KeyboardInterrupt, AgentError
"""What ends work early, but leaves its product so far sound."""


class Kind(NamedTuple):
    """A kind of file that we write, and a pattern that such a file matches and nobody else's."""

    name: str
    start: bytes


PAGE = Kind(
    "a page that chinchon wrote", rb'.{0,999}<meta name="generator" content="chinchon-env">'
)
RATINGS = Kind("a table of ratings", rb'agent,rating,ci95_low,ci95_high,"?vs ')
MODEL = Kind("a model that chinchon exported", rb"\x08.*\n\x11checkpoint_sha256\x12")
CHECKPOINT = Kind("a checkpoint", rb'.{8}\{"__metadata__":\{"chinchon"')
DATA_SET = Kind("a data set that chinchon wrote", rb"PAR1.*\x0cchinchon_env")
DATA_SET_RECORDS = Kind(  # whose episodes are all in `seeds.DATA_SETS`, so they can be made again
    "a data set that chinchon wrote", rb'(?:[^\n]*?"episode":"0x28[0-9a-f]{14}"[^\n]*+\n)++\Z'
)


def write_atomically(path: Path, content: bytes, draft: str | None = None) -> None:
    """Replace a file by its new content in one step.

    Args:
        path: the file. A pipe or a device is written to, and a link stays a link.
        content: all of it.
        draft: the name under which it is first written, beside `path`.
    """
    if path.exists() and not path.is_file():
        path.write_bytes(content)
        return
    path = path.resolve()
    partial = path.with_name(draft or path.name + PARTIAL)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(path, partial)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


class Output:
    """A file that a user has named. It is refused now, rather than after the work that it is to
    hold, and it replaces only an empty file or one of its own `kind`."""

    def __init__(self, path: str | os.PathLike[str], kind: Kind) -> None:
        self.path, self._kind = Path(os.path.expanduser(path)), kind  # noqa: PTH111 (never raises)
        self._check()

    def write(self, content: bytes) -> None:
        """Make `content` the whole file, or leave the file as it was."""
        if (stream := self._own_stream()) is not None:
            with open(stream, "wb", closefd=False) as file:
                file.write(content)
            return
        self._check()
        write_atomically(self.path, content, f".{uuid4().hex}{PARTIAL}")

    @contextmanager
    def streamed(self) -> Iterator[BinaryIO]:
        """A draft beside the file. Unless it is empty, it takes the file's place when the block
        ends, or is stopped by one of `STOPS`."""
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"cannot write {self.path}: it is not a plain file")
        path, is_whole = self.path.resolve(), False
        draft = path.with_name(f"{path.name[:100]}.{uuid4().hex[:8]}{PARTIAL}")
        try:
            with draft.open("wb") as file:
                yield file
            is_whole = True
        except STOPS:
            is_whole = True
            raise
        finally:
            with uninterrupted():
                if is_whole and draft.stat().st_size:
                    self._check()
                    draft.replace(path)
                draft.unlink(missing_ok=True)

    def _own_stream(self) -> int | None:
        """Standard output or error, if the path leads to where that goes."""
        for stream in (1, 2):
            with suppress(OSError):
                if os.path.samestat(self.path.stat(), os.fstat(stream)):
                    return stream
        return None

    def _check(self) -> None:
        path = self.path
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        if self._own_stream() is not None or (path.exists() and not path.is_file()):
            return
        folder = Path(os.path.realpath(path)).parent
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write {path}: its folder is missing or read-only")
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
                is_ours = bool(re.match(self._kind.start, content, re.DOTALL))
            if not is_ours:
                raise InputError(f"{path} exists and is not {self._kind.name}: name another")


def require_distinct(paths: Mapping[str, str | os.PathLike[str] | None]) -> None:
    """Refuse two outputs of one command that lead to one file.

    Args:
        paths: each output's path, or None, by the flag that names it.
    """
    seen: dict[object, str] = {}
    for flag, given in paths.items():
        if given is None:
            continue
        path = Path(os.path.expanduser(given))  # noqa: PTH111
        if path.exists() and not path.is_file():  # a pipe takes one after the other
            continue
        identity = path.stat()[1:3] if path.exists() else os.path.realpath(path)
        if seen.setdefault(identity, flag) != flag:
            raise InputError(f"{seen[identity]} and {flag} both name {path}: give each its own")

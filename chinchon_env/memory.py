"""How much memory this process may still take, so that a size that cannot fit is refused first."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .errors import InputError

_PROC, _CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")
_CGROUP_FILES = {  # by controller: its limit, its use, and the part of that which is file cache
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}
_ALWAYS_FITS = 2**24  # less than this is not worth the millisecond that it takes to look


def require_memory(needed_bytes: int, what: str, room: tuple[int, str] | None = None) -> None:
    """Refuse work that cannot fit, before any of it is done.

    Args:
        needed_bytes: an estimate of what the work will add to this process.
        what: the subject of the message, such as "a batch of 1,024 games".
        room: for work that is not in main memory: the bytes left, and where.

    Raises:
        ValueError: with both figures, if the machine, a `ulimit` or a cgroup leaves less.
    """
    if needed_bytes < _ALWAYS_FITS:
        return
    room = room or min(_rooms(), default=None)
    if room is not None and needed_bytes > room[0]:
        raise InputError(
            f"{what} needs about {_size(needed_bytes)} of memory, "
            f"but only {_size(max(room[0], 0))} is available {room[1]}"
        )


def _size(count: int) -> str:
    return f"{count / 1e9:,.2f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def _rooms() -> Iterator[tuple[int, str]]:
    """The bytes left under each limit that can be read here, and which limit that is."""
    machine = _figures(_PROC / "meminfo")
    if "MemAvailable" in machine:
        yield machine["MemAvailable"] + machine.get("SwapFree", 0), "on this machine"
    else:
        with suppress(AttributeError, ValueError, OSError):
            yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), "on this machine"
    yield from _ulimit_rooms()
    yield from _cgroup_rooms()


def _ulimit_rooms() -> Iterator[tuple[int, str]]:
    if sys.platform != "linux":  # elsewhere these limits are missing, or not enforced
        return
    import resource

    used = _figures(_PROC / "self/status")
    limits = (resource.RLIMIT_AS, "VmSize", "-v"), (resource.RLIMIT_DATA, "VmData", "-d")
    for limit, counted, flag in limits:
        if (most := resource.getrlimit(limit)[0]) != resource.RLIM_INFINITY:
            yield most - used.get(counted, 0), f"under this process's limit (ulimit {flag})"


def _cgroup_rooms() -> Iterator[tuple[int, str]]:
    """The limits of a container or a job: those of its own group, and of each group above."""
    for line in _lines(_PROC / "self/cgroup"):
        _, controller, group = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit, use, caches = _CGROUP_FILES[controller]
        own = Path(group.lstrip("/"))
        for folder in (_CGROUPS / controller / path for path in (own, *own.parents)):
            with suppress(OSError, ValueError):  # no such file, or the limit is "max"
                room = int((folder / limit).read_text()) - int((folder / use).read_text())
                parts = _figures(folder / "memory.stat")
                yield room + sum(parts.get(name, 0) for name in caches), "in this cgroup"


def _figures(path: Path) -> dict[str, int]:
    """The bytes on each line such as "MemAvailable: 1024 kB" or "inactive_file 4096"."""
    return {
        words[0].rstrip(":"): int(words[1]) * (1024 if words[-1] == "kB" else 1)
        for words in map(str.split, _lines(path))
        if len(words) > 1 and words[1].isdecimal()
    }


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="replace").splitlines()
    except OSError:
        return []

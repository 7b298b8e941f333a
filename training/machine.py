"""The machine and the software behind a result."""

import os
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in ("chinchon-env", "numpy", "numba", "torch"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found

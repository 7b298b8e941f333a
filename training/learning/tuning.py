"""Setting the process up for training."""

import ctypes
import mmap
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4
_MADV_HUGEPAGE, _HUGE_STRETCH = 14, 2**29


def _ask_for_huge_pages(libc: ctypes.CDLL) -> None:
    """For the heap's next stretch, which takes no memory until it is used."""
    libc.malloc.restype = ctypes.c_void_p
    if block := libc.malloc(ctypes.c_size_t(_HUGE_STRETCH)):
        start = ctypes.c_void_p(block - block % mmap.PAGESIZE)
        libc.madvise(start, ctypes.c_size_t(_HUGE_STRETCH), _MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(block))


@contextmanager
def tuned_for_training(threads: int) -> Iterator[None]:
    """glibc hands each freed tensor back to the system, and the page faults of taking it again cost
    more than the arithmetic. So for a while it is told to keep them."""
    libc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    if libc:
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
        _ask_for_huge_pages(libc)
    try:
        yield
    finally:
        torch.set_num_threads(before)
        if libc:  # glibc no longer adapts its thresholds, so they are left where it would end up
            libc.mallopt(_M_MMAP_MAX, 2**16)
            libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
            libc.mallopt(_M_TRIM_THRESHOLD, 2**26)
            libc.malloc_trim(0)

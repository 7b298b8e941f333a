"""The processes of a `torchrun` job. A run without one is a job of a single rank."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
import torch.distributed as dist
from safetensors.torch import load, save
from torch import Tensor

from chinchon_env.errors import InputError, brief

from ..devices import usable_device

_PATIENCE = timedelta(minutes=10)


class RankLostError(ConnectionError):
    """Another rank has died or cannot be reached."""


@dataclass(frozen=True)
class Distributed:
    rank: int
    size: int
    device: torch.device

    @property
    def leads(self) -> bool:
        """Whether this is the one rank that reads and writes the run's folder."""
        return self.rank == 0

    def total(self, values: Tensor) -> Tensor:
        """The sum over all ranks, bit for bit the same on each."""
        if self.size > 1:
            with _watched():
                dist.all_reduce(values)
        return values

    def mean(self, values: Tensor) -> Tensor:
        return self.total(values) / self.size if self.size > 1 else values

    def least(self, number: int) -> int:
        numbers = torch.zeros(self.size, dtype=torch.int64)
        numbers[self.rank] = number
        return int(self.total(numbers).min())

    def gather(self, tensors: dict[str, Tensor]) -> list[dict[str, Tensor]]:
        """Every rank's tensors, whatever their shapes."""
        return [load(raw) for raw in self.exchange(save(tensors))] if self.size > 1 else [tensors]

    def exchange(self, raw: bytes) -> list[bytes]:
        """Every rank's bytes. Unlike torch's `all_gather_object`, it unpickles nothing."""
        if self.size == 1:
            return [raw]
        sizes = torch.zeros(self.size, dtype=torch.int64)
        sizes[self.rank] = len(raw)
        parts = [torch.zeros(size, dtype=torch.uint8) for size in self.total(sizes).tolist()]
        parts[self.rank].numpy()[:] = memoryview(raw)
        with _watched():
            for rank, part in enumerate(parts):
                dist.broadcast(part, rank)
        return [part.numpy().tobytes() for part in parts]


@contextmanager
def _watched() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[0][-200:]
        if re.search(r"(?i)connection|timed out|timeout|broken pipe|peer", str(error)):
            raise RankLostError(f"another rank was lost ({cause})") from error
        raise RankLostError(f"the ranks could not exchange their numbers: {cause}") from error


@contextmanager
def join_processes(device_name: str) -> Iterator[Distributed]:
    size = int(os.environ.get("WORLD_SIZE", "1"))
    if size > 1 and device_name not in ("cpu", "cuda"):
        raise InputError(
            f"under torchrun, device cannot be {brief(device_name)}: give cpu, or cuda, with "
            "which each rank takes the GPU of its local rank"
        )
    if size > 1 and device_name == "cuda" and (local_rank := os.environ.get("LOCAL_RANK")):
        device_name = f"cuda:{local_rank}"
    device = usable_device(device_name)
    if size == 1:
        yield Distributed(0, 1, device)
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    dist.init_process_group(
        "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE
    )
    try:
        yield Distributed(dist.get_rank(), size, device)
    finally:
        dist.destroy_process_group()

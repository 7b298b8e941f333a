"""What a command costs, for the other benchmarks."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    """Its start included."""
    megabytes: float
    """At its peak."""
    output: bytes


def cost(line: str) -> Cost:
    """Run `chinchon` with the arguments in `line`."""
    began, words = time.perf_counter(), [sys.executable, "-m", "chinchon_training", *line.split()]
    process = subprocess.Popen(words, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"chinchon {line} failed")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024, output)

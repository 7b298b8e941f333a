"""Where training's time goes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, part: str) -> Iterator[None]:
        """What is timed within a part does not count for it too."""
        start, inner = perf_counter(), sum(self.seconds.values())
        yield
        self.seconds[part] += perf_counter() - start - (sum(self.seconds.values()) - inner)

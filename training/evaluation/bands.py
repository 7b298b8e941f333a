"""The learning curve of one side of a comparison."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean

import numpy as np

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.spec import AgentSpec
from chinchon_env.spec.game import Game

from ..agents import source_of
from .contrast import Contrast
from .entrants import named
from .results import CurvePoint
from .score import Score
from .variants import Side

_POINTS = 12
Scores = Mapping[int, Score]
"""By the id of the agent's source."""


class _Run:
    """A run's checkpoints by their steps, up to the `last`, which is the one that is compared."""

    def __init__(self, spec: AgentSpec, last: AgentSource) -> None:
        from ..storage.metrics import read_metrics
        from ..storage.runs import good_checkpoints

        folder, self.end = Path(last.details["run"]), last.details["steps"]
        self.spec, self.name, self.sources = spec, last.name, {self.end: last}
        self.paths = {n: path for path, n in good_checkpoints(folder).items() if n <= self.end}
        self.seconds = {line["steps"]: line["seconds"] for line in read_metrics(folder)} | {0: 0.0}

    def nearest(self, share: float) -> int:
        """The steps of the checkpoint that is nearest to this `share` of the run."""
        return min(self.paths, key=lambda steps: abs(steps - share * self.end))


class Curve:
    """Up to 12 stages of training, each of them one checkpoint of every seed of a side.

    Attributes:
        earlier: the checkpoints that are to be scored, beside the seeds' last.
    """

    def __init__(self, name: str, side: Side, lasts: list[AgentSource], game: Game) -> None:
        self._name, self.earlier = name, list[AgentSource]()
        are_runs = all("run" in last.details for last in lasts)
        self._runs = [_Run(*each) for each in zip(side.seeds, lasts, strict=True) if are_runs]
        marks = min((list(run.paths) for run in self._runs), key=len, default=[])
        picked = np.unique(np.linspace(0, len(marks) - 1, min(_POINTS, len(marks))).round())
        shares = [marks[int(place)] / max(marks[-1], 1) for place in picked]
        self._stages = [[run.nearest(share) for run in self._runs] for share in shares]
        for stage in self._stages:
            for run, steps in zip(self._runs, stage, strict=True):
                if steps not in run.sources:
                    source = named(source_of(run.spec.at(run.paths[steps]), game), run.name)
                    run.sources[steps] = source
                    self.earlier.append(source)

    def points(self, scores: Scores) -> Iterator[CurvePoint]:
        """Each checkpoint's score."""
        for run in self._runs:
            for steps in sorted(run.sources):
                yield {
                    "side": self._name,
                    "agent": run.name,
                    "steps": steps,
                    "seconds": run.seconds.get(steps),
                    **scores[id(run.sources[steps])].cell(),
                }

    def band(self, scores: Scores) -> Iterator[CurvePoint]:
        """Each stage's mean, with its interval over deals and seeds. The last is the side's own."""
        for stage in self._stages:
            checkpoints = list(zip(self._runs, stage, strict=True))
            own = [scores[id(run.sources[steps])] for run, steps in checkpoints]
            times = [run.seconds[steps] for run, steps in checkpoints if steps in run.seconds]
            yield {
                "side": self._name,
                "steps": mean(stage),
                "seconds": mean(times) if times else None,
                "games": own[0].cell()["games"],
                **Contrast.of(own).estimate(),
            }

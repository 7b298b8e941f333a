"""The one way to play an evaluation: match-ups in, and a score of each out."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from chinchon_env.errors import AgentError, InputError
from chinchon_env.records import RecordWriter
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..interrupts import uninterrupted
from ..progress import progress
from ..seeds import first_unlearnt
from ..workers import MAX_JOBS, MAX_THREADS, one_torch_thread, share
from .blocks import Fixture, Plan
from .duel import Finished, MatchUp
from .entrants import entrant_of, try_agent
from .ledger import Ledger, keys_of
from .results import Result, setting
from .score import Score, Scoresheet

DEFAULT_GAMES, MAX_GAMES = 2_000, 10**10
_FRESH = 2**40  # so many episodes on, beyond the reach of any number of games
_log = logging.getLogger(__name__)


class Manner(NamedTuple):
    """How games are played and kept. `evaluate` describes each field."""

    jobs: int = 1
    concurrency: int = 1
    record: str | os.PathLike[str] | None = None
    resume: bool = False
    quiet: bool = True
    device: str = "cpu"


class Arena:
    """Plays `match_ups` on the same deals of `seed`, none of which any agent has learnt from.

    Attributes:
        scores: of the match-ups that have been played to the end, in order.
        unfinished: the score of the first that Ctrl-C stopped, if it has enough deals to show.
    """

    def __init__(
        self,
        game: Game,
        options: Options,
        match_ups: Sequence[MatchUp],
        seed: int,
        manner: Manner | None = None,
        first_episode: int | None = None,
    ) -> None:
        if any(each.team or each.partner for each in match_ups) and game.teams is None:
            raise InputError(f"{game.name} has no teams, and so no partners: name another --game")
        self._game, self._options, self._match_ups = game, options, match_ups
        self._seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
        self._manner = manner = manner or Manner()
        checks.whole("jobs", manner.jobs, 1, MAX_JOBS)
        checks.whole("concurrency", manner.concurrency, 1, MAX_THREADS)
        if manner.jobs > 1 and manner.device != "cpu":
            raise InputError("jobs cannot share a device: give --device or --jobs, and not both")
        self._keys, self._ledger = list(keys_of(match_ups)), None
        if manner.resume:
            if not manner.record:
                raise InputError("--resume needs the --record that holds the finished games")
            self._ledger = Ledger(Path(manner.record).expanduser(), game, options, seed, match_ups)
        self._sources = {id(source): source for each in match_ups for source in each.sources}
        self._entrants = {
            key: entrant_of(each, game, options) for key, each in self._sources.items()
        }
        entrants = self._entrants.values()
        self._threads = manner.concurrency if any(each.plays_alone for each in entrants) else 1
        if self._threads < manner.concurrency:
            _log.warning("--concurrency changes nothing here, as no agent has a reset method")
        origins = [(each.source.name, each.origin) for each in entrants if each.origin]
        learnt = (origin.learnt for _, origin in origins)
        self._first_episode = first_episode or first_unlearnt(self._seed, learnt)
        self._away = {
            name: None for name, origin in origins if options.as_dict() not in origin.tables
        }
        self._is_partial = self._has_recorded = False
        self.scores: list[Score] = []
        self.unfinished: list[Score] = []

    def play(
        self, games: int, *, keep: bool = True, more: Callable[[Score], int] | None = None
    ) -> Self:
        """Play them all, or until Ctrl-C, which `setting` then reports.

        Args:
            games: in each match-up, all seatings counted.
            keep: whether the scores keep each deal's reward.
            more: in place of `games`, says how many more deals a score needs, until it says 0.
        """
        games = checks.whole("games", games, 1, MAX_GAMES)
        scores = [Score(self._game, self._options, each, keep) for each in self._match_ups]
        needs = more or (lambda score: score.deals_for(games) - score.deals)
        self._play(dict(enumerate(scores)), needs, bool(more), self._first_episode)
        for score in scores:
            if self._is_partial and (score.deals < 2 or needs(score)):
                self.unfinished = [score] * (score.deals > 1)
                break
            self.scores.append(score)
        return self

    def score(self, games: int) -> Score:
        """That of the only match-up, in so many `games`. Ctrl-C is raised."""
        if self.play(games, keep=False)._is_partial:
            raise KeyboardInterrupt
        return self.scores[0]

    def confirm(self, chosen: Score) -> Score | None:
        """One of the `scores` again, on as many fresh deals. None after Ctrl-C."""
        again = Score(self._game, self._options, chosen.match_up)
        scores = {self.scores.index(chosen): again}
        self._play(scores, lambda score: chosen.deals - score.deals, False, self.fresh_episode)
        return None if self._is_partial else again

    @property
    def fresh_episode(self) -> int:
        """The first that `confirm` plays."""
        return self._first_episode + _FRESH

    def setting(self, kind: str, sample: bool) -> Result:
        """The start of a result of this `kind`, where `sample` is what the user asked for."""
        start = setting(kind, self._game, self._options, self._seed, self._first_episode)
        return start | {"partial": self._is_partial, "sample": sample, "away": list(self._away)}

    def _play(
        self, scores: dict[int, Score], needs: Callable[[Score], int], in_rounds: bool, first: int
    ) -> None:
        """The `scores` are by match-up. Unless it is `in_rounds`, all their deals are known now."""
        record, quiet = self._manner.record, self._manner.quiet
        total = None if in_rounds else sum(needs(each) * each.seatings for each in scores.values())
        try:
            with ExitStack() as stack:
                if not any(source.is_users for source in self._sources.values()):
                    stack.enter_context(one_torch_thread())
                if not self.scores:
                    self._try_the_later_agents()
                writer = stack.enter_context(RecordWriter(record)) if record else None
                tick = stack.enter_context(progress("playing", total, quiet, "games"))
                for numbers in [[each] for each in scores] if in_rounds else [list(scores)]:
                    while needs(scores[numbers[0]]):
                        sheets = {n: Scoresheet(scores[n], needs(scores[n])) for n in numbers}
                        self._fill(sheets, first, writer, tick)
        except KeyboardInterrupt:
            self._is_partial = True
        except AgentError as error:
            if record and self._has_recorded:
                error.add_note(f"The finished games are in {record}: add --resume to go on.")
            raise

    def _fill(
        self,
        by_match_up: dict[int, Scoresheet],
        first: int,
        writer: RecordWriter | None,
        tick: Callable[[int], object],
    ) -> None:
        sheets = list(by_match_up.values())
        fixtures: list[Fixture] = []

        def take(product: tuple[int, Finished]) -> None:
            number, finished = product
            for record in finished.records if writer else ():
                writer.write(record)  # type: ignore[union-attr]
            sheets[number].enter(finished)
            tick(len(finished.games))
            self._has_recorded = True

        try:
            for number, sheet in by_match_up.items():
                key, seatings = self._keys[number], sheet.score.seatings
                stored = self._ledger and self._ledger.finished(key, first, sheet.deals, seatings)
                if stored:
                    with uninterrupted():
                        take((len(fixtures), stored))
                games = stored.games if stored else np.zeros(0, np.int64)
                fair, alone = self._fair(self._match_ups[number])
                fixtures.append(Fixture(fair, key, alone, first, sheet.deals, games))
            plan = Plan(self._game, self._options, self._seed, fixtures, bool(writer))
            share(plan, take, self._manner.jobs, self._threads)
        finally:
            with uninterrupted():
                for sheet in sheets:
                    sheet.close()

    def _try_the_later_agents(self) -> None:
        """So that none fails after hours. Those of the first match-up are about to be tried."""
        first = self._match_ups[0]
        for key, source in self._sources.items():
            if key not in map(id, first.sources):
                try_agent(source, self._game, self._options)

    def _fair(self, match_up: MatchUp) -> tuple[MatchUp, list[bool]]:
        entrants = [self._entrants[id(source)] for source in match_up.sources]
        agent, against, *partner = (each.source for each in entrants)
        fair = MatchUp(agent, against, partner[0] if partner else None, match_up.team)
        return fair, [each.plays_alone for each in entrants]

"""The one way to play an evaluation: match-ups in, and a score of each out."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Self

from chinchon_env.errors import InputError
from chinchon_env.records import RecordWriter
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..interrupts import uninterrupted
from ..machine import versions
from ..progress import progress
from ..seeds import first_unlearnt
from .duel import Duel, MatchUp
from .entrants import isolated, try_agent
from .results import FORMAT, Result
from .score import Score

DEFAULT_GAMES, MAX_GAMES = 2_000, 10**10


class Arena:
    """Plays `match_ups` on the same deals of `seed`, none of which any agent has learnt from.

    Attributes:
        scores: of the match-ups that have been played to the end, in order.
        unfinished: the score of the one that Ctrl-C stopped, if it has enough deals to show.
    """

    def __init__(
        self, game: Game, options: Options, match_ups: Sequence[MatchUp], seed: int
    ) -> None:
        if any(each.team or each.partner for each in match_ups) and game.teams is None:
            raise InputError(f"{game.name} has no teams, and so no partners: name another --game")
        self._game, self._options, self._match_ups = game, options, match_ups
        self._seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
        self._entrants = {id(source): source for each in match_ups for source in each.sources}
        self._isolated = {
            key: isolated(each, game, options) for key, each in self._entrants.items()
        }
        origins = [(source.name, origin) for source, origin in self._isolated.values() if origin]
        self._first_episode = first_unlearnt(self._seed, (origin.learnt for _, origin in origins))
        self._away = {
            name: None for name, origin in origins if options.as_dict() not in origin.tables
        }
        self._is_partial = False
        self.scores: list[Score] = []
        self.unfinished: list[Score] = []

    def play(
        self,
        games: int,
        quiet: bool = True,
        *,
        keep: bool = True,
        more: Callable[[Score], int] | None = None,
        record: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Play them all, or until Ctrl-C, which `setting` then reports.

        Args:
            games: in each match-up, all seatings counted.
            quiet: whether to do without a progress bar.
            keep: whether the scores keep each deal's reward.
            more: in place of `games`, says how many more deals a score needs, until it says 0.
            record: a file of records to add the games to.
        """
        game, options = self._game, self._options
        games = checks.whole("games", games, 1, MAX_GAMES)
        total, score = None if more else games * len(self._match_ups), None
        more = more or (lambda score: score.deals_for(games) - score.deals)
        try:
            self._try_the_later_agents()
            with ExitStack() as stack:
                writer = stack.enter_context(RecordWriter(record)) if record else None
                tick = stack.enter_context(progress("playing", total, quiet, "games"))
                for match_up in self._match_ups:
                    score, fair = Score(game, options, match_up, keep), self._fair(match_up)
                    duel = Duel(game, options, fair, self._seed, self._first_episode, bool(writer))
                    while deals := more(score):
                        for played in duel.play(deals):
                            for each in played.records if writer else ():
                                writer.write(each)  # type: ignore[union-attr]
                            with uninterrupted():
                                score.add(played)
                            tick(played.rewards.size)
                    self.scores.append(score)
        except KeyboardInterrupt:
            self._is_partial = True
            if score and score.deals > 1 and score not in self.scores:
                self.unfinished.append(score)
        return self

    def setting(self, kind: str, sample: bool) -> Result:
        """The start of a result of this `kind`, where `sample` is what the user asked for."""
        return {
            "format": FORMAT,
            "kind": kind,
            "partial": self._is_partial,
            "game": self._game.name,
            "environment": self._game.version,
            "rules": self._options.as_dict(),
            "seed": self._seed,
            "seed_text": str(self._seed),  # JavaScript rounds numbers above 2**53
            "first_episode": self._first_episode,
            "first_episode_text": str(self._first_episode),
            "versions": versions(),
            "sample": sample,
            "away": list(self._away),
        }

    def _try_the_later_agents(self) -> None:
        """So that none fails after hours. Those of the first match-up are about to be tried."""
        first = self._match_ups[0]
        for key, source in self._entrants.items():
            if key not in map(id, first.sources):
                try_agent(source, self._game, self._options)

    def _fair(self, match_up: MatchUp) -> MatchUp:
        agent, against, *partner = (self._isolated[id(source)][0] for source in match_up.sources)
        return MatchUp(agent, against, partner[0] if partner else None, match_up.team)

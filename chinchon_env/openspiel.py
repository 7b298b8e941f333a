"""Both games in OpenSpiel. Importing this registers `pyspiel.load_game("chinchon")` and "sasaki".

An episode begins with eight chance nodes, which choose the bytes of its seed. All the shuffles
follow from that, inside the engine, so later there are only decisions.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from .agents.protocol import Agent, as_integer
from .core.kernels import OVER
from .core.state import MAX_SEATS
from .envs.episode import Episode
from .errors import IllegalActionError, InputError, WrongTypeError, brief
from .optional import explain_missing_library
from .spec import checks
from .spec.game import Game
from .spec.info import game_of
from .spec.options import Options
from .spec.registry import find_game

with explain_missing_library():
    import pyspiel

__all__ = ["bot_agent"]

_SEED_BYTES, _BYTE_VALUES = 8, 256
_OUTCOMES = [(value, 1 / _BYTE_VALUES) for value in range(_BYTE_VALUES)]


def bot_agent(make_bot: Callable[[Any, int], Any]) -> Callable[[Any, int], Agent]:
    """Turn an OpenSpiel bot into an agent, for `chinchon eval`, `evaluate` or `opponents`.

    The bot never gets the real game. For each decision it gets a state made from its seat's
    observation, in which it is player 0 and the cards that it has not seen are dealt at random.

    Args:
        make_bot: `(game, seed)` gives an object whose `step(state)` gives an action.

    Returns:
        An agent's factory, `(env, seed)`.
    """
    factory = partial(_BotAgent, make_bot)
    factory.__name__ = getattr(make_bot, "__name__", "bot")  # type: ignore[attr-defined]
    return factory


class _BotAgent:
    def __init__(self, make_bot: Callable[[Any, int], Any], env: Any, seed: int) -> None:
        self._env, (self._game, self._options) = env, game_of(env)
        self.extras = tuple(self._game.extras)
        self._rng = np.random.default_rng(seed)
        self._bot = make_bot(_load(self._game, self._options, self._options.seats), seed)

    def act(self, obs: Mapping[str, Any]) -> Any:
        if "history" not in obs:
            raise InputError('an OpenSpiel bot needs the extra "history" in obs')
        keys = [key for key in ("observation", "action_mask", *self.extras) if key in obs]
        if np.ndim(obs["action_mask"]) == 1:
            return self._act_in(obs)
        rows = range(len(obs["action_mask"]))
        return np.array([self._act_in({key: obs[key][row] for key in keys}) for row in rows], int)

    def _act_in(self, obs: Mapping[str, Any]) -> int:
        seed = int(self._rng.integers(2**63))
        episode = Episode.imagined(self._env, obs, seed)
        state = _load(self._game, self._options, episode.seats).new_initial_state()
        state.episode = episode
        return as_integer(self._bot.step(state))


class SpielGame(pyspiel.Game):
    """What `pyspiel.load_game` gives."""

    name: str

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        game = find_game(self.name)
        options = _options_in(game, params or {})
        deals = options.as_dict().get("max_deals", 1)
        least, most = options.reward_bounds
        info = pyspiel.GameInfo(
            num_distinct_actions=len(game.actions),
            max_chance_outcomes=_BYTE_VALUES,
            num_players=options.seats,
            min_utility=float(least),
            max_utility=float(most if most > least else 1),  # it wants a range, if nobody can score
            utility_sum=0.0,
            max_game_length=deals * (2 * options.longest_deal + options.seats**2),
        )
        super().__init__(_type_of(game), info, _parameters_of(options))
        self.game, self.options = game, options

    def new_initial_state(self) -> "SpielState":
        """The first chance node."""
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        """Those that choose the seed."""
        return _SEED_BYTES

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "SpielObserver":
        """One seat's observer, with perfect recall or without."""
        if params:
            raise InputError(f"observations have no parameters, so not {brief(params)}")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise InputError("the only observations are of what one seat knows, public and private")
        return SpielObserver(self.game, kind.perfect_recall)


class ChinchonGame(SpielGame):
    """A class for each game, as a pickle names the class and gives it only the parameters."""

    name = "chinchon"


class SasakiGame(SpielGame):
    """Likewise."""

    name = "sasaki"


class SpielState(pyspiel.State):
    """OpenSpiel clones a state by deep copies of its attributes, and serializes them."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.seed = b""
        self.episode: Episode | None = None

    def current_player(self) -> int:
        """The seat to act, or CHANCE, or TERMINAL."""
        if self.episode is None:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.episode.player == OVER else self.episode.player

    def is_terminal(self) -> bool:
        """Whether the episode is over."""
        return self.episode is not None and self.episode.player == OVER

    def returns(self) -> list[float]:
        """Each seat's reward; 0 until the end."""
        return self.episode.rewards() if self.episode else [0.0] * self.num_players()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """The values of the seed's next byte, lowest byte first, each with its probability."""
        return [] if self.episode else _OUTCOMES.copy()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that is the same to a seat, with all that it has not seen dealt afresh.

        Args:
            player: the seat that is to act.
            sampler: gives a random number from 0 to 1.
        """
        if self.episode is None or player != self.episode.player or self.is_terminal():
            raise InputError(f"only the seat that is to act can resample, and {player} is not")
        other = self.clone()
        other.seed, other.episode = b"", self.episode.resampled(int(sampler() * 2**53))
        return other

    def _legal_actions(self, player: int) -> list[int]:
        return self.episode.legal() if self.episode else []

    def _apply_action(self, action: int) -> None:
        if self.episode:
            self.episode.play(action)
            return
        if not 0 <= action < _BYTE_VALUES:
            raise IllegalActionError(f"a chance outcome is from 0 to 255, not {action}")
        self.seed += bytes([action])
        if len(self.seed) == _SEED_BYTES:
            game, seed = self.get_game(), int.from_bytes(self.seed, "little")
            self.episode = Episode.dealt(game.game, game.options, seed)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"seed:{action}"
        return self.get_game().game.action_name(action)

    def __str__(self) -> str:
        if self.episode is None:
            return f"seed so far: {self.seed.hex()}"
        return "\n".join(map(self.episode.describe, range(self.episode.seats)))


class SpielObserver:
    """With perfect recall there is only a string, as no vector holds a whole episode."""

    def __init__(self, game: Game, perfect_recall: bool) -> None:
        self.tensor = None if perfect_recall else np.zeros(game.observation.size, np.float32)
        self.dict = {} if perfect_recall else {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        """Write a seat's vector into `tensor`."""
        player = checks.whole("player", player, 0, state.num_players() - 1)
        if self.tensor is not None and state.episode:
            state.episode.observe(player, self.tensor)
        elif self.tensor is not None:
            self.tensor.fill(0)

    def string_from(self, state: SpielState, player: int) -> str:
        """A seat's view as JSON; with perfect recall, after all that it has seen before."""
        player = checks.whole("player", player, 0, state.num_players() - 1)
        if state.episode is None:
            return f"seat {player}: no cards yet"
        return (state.episode.recall if self.tensor is None else state.episode.describe)(player)


@cache
def _type_of(game: Game) -> Any:
    kind = pyspiel.GameType
    is_fixed = "num_players" not in game.options().as_dict()
    return kind(
        short_name=game.name,
        long_name=game.name.title(),
        dynamics=kind.Dynamics.SEQUENTIAL,
        chance_mode=kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kind.Information.IMPERFECT_INFORMATION,
        utility=kind.Utility.ZERO_SUM,
        reward_model=kind.RewardModel.TERMINAL,
        min_num_players=game.options().seats,
        max_num_players=game.options().seats if is_fixed else MAX_SEATS,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters_of(game.options()),
    )


def _parameters_of(options: Options) -> dict[str, Any]:
    """OpenSpiel has no lists, and commas part its parameters, so a list is written "2;1;0"."""
    return {
        name: ";".join(map(str, value)) if isinstance(value, list) else value
        for name, value in options.as_dict().items()
    } | ({"preset": ""} if options.presets else {})


def _options_in(game: Game, params: Mapping[str, Any]) -> Options:
    """OpenSpiel fills in the defaults, so only a value that differs from one can be an override."""
    defaults, given = _parameters_of(game.options()), {}
    for name, value in params.items():
        if name in defaults and value == defaults[name]:
            continue
        if isinstance(getattr(game.options(), name, None), tuple):
            if not re.fullmatch(r"-?[0-9]{1,9}([;, ]+-?[0-9]{1,9})*", str(value)):
                raise WrongTypeError(f"{name} must be like {defaults[name]!r}, not {brief(value)}")
            value = [int(number) for number in re.split("[;, ]+", value)]
        given[name] = value
    return game.options.read(given)


@cache
def _load(game: Game, options: Options, seats: int) -> SpielGame:
    fewer = {} if seats == options.seats else {"num_players": seats}
    return pyspiel.load_game(game.name, _parameters_of(options) | fewer)


for _class in (ChinchonGame, SasakiGame):
    pyspiel.register_game(_type_of(find_game(_class.name)), _class)

"""Both games in OpenSpiel. Importing this registers `pyspiel.load_game("chinchon")` and "sasaki".

An episode begins with eight chance nodes, which choose the bytes of its seed. All the shuffles
follow from that, inside the engine, so later there are only decisions.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from .agents.protocol import Agent, as_integer
from .core.kernels import OVER
from .core.state import MAX_SEATS
from .envs.node import Node
from .errors import IllegalActionError, InputError, brief
from .optional import explain_missing_library
from .simulator import pays_deals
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
        self._env, (game, options) = env, game_of(env)
        self.extras, self._game = tuple(game.extras_under(options)), _load(game, options)
        self._rng, self._bot = np.random.default_rng(seed), make_bot(self._game, seed)

    def act(self, obs: Mapping[str, Any]) -> Any:
        if "history" not in obs:
            raise InputError('an OpenSpiel bot needs the extra "history" in obs')
        keys = [key for key in ("observation", "action_mask", *self.extras) if key in obs]
        if np.ndim(obs["action_mask"]) == 1:
            return self._act_in(obs)
        rows = range(len(obs["action_mask"]))
        return np.array([self._act_in({key: obs[key][row] for key in keys}) for row in rows], int)

    def _act_in(self, obs: Mapping[str, Any]) -> int:
        node = Node.imagined(self._env, obs, int(self._rng.integers(2**63)))
        return as_integer(self._bot.step(SpielState(self._game, node)))


class SpielGame(pyspiel.Game):
    """What `pyspiel.load_game` gives."""

    name: str

    def __init__(self, params: Mapping[str, Any]) -> None:
        game = find_game(self.name)
        options, rewards = _options_in(game, params), params.get("rewards", "final")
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
        kind = _type_of(game, pays_deals(rewards))
        super().__init__(kind, info, _parameters_of(options, rewards))
        self.game, self.options, self.rewards = game, options, rewards

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own would make a game without our attributes."""
        return _load, (self.game, self.options, self.rewards)

    def new_initial_state(self) -> "SpielState":
        """The first chance node."""
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        """Those that choose the seed."""
        return _SEED_BYTES

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        """One seat's observer, with perfect recall or without. Other kinds give None."""
        if params:
            raise InputError(f"observations have no parameters, so not {brief(params)}")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        is_a_seat_s = (
            kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        )
        return SpielObserver(self.game, self.options, kind.perfect_recall) if is_a_seat_s else None


class SpielState(pyspiel.State):
    """OpenSpiel clones a state by deep copies of its attributes, and serializes them."""

    def __init__(self, game: SpielGame, node: Node | None = None) -> None:
        super().__init__(game)
        self.seed, self.node = b"", node
        self.payment = [0.0] * game.num_players() if game.rewards == "deal" else None

    def current_player(self) -> int:
        """The seat to act, or CHANCE, or TERMINAL."""
        if self.node is None:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.node.player == OVER else self.node.player

    def is_terminal(self) -> bool:
        """Whether the episode is over."""
        return self.node is not None and self.node.player == OVER

    def returns(self) -> list[float]:
        """Each seat's rewards so far."""
        if self.node is None:
            return [0.0] * self.num_players()
        return self.node.paid() if self.payment else self.node.rewards()

    def rewards(self) -> list[float]:
        """What the latest move has paid each seat."""
        return self.payment or self.returns()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """The values of the seed's next byte, lowest byte first, each with its probability."""
        return [] if self.node else _OUTCOMES.copy()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that is the same to a seat, with all that it has not seen dealt afresh.

        Its `history()` is empty: the real one holds the seed, and the others' secret moves.

        Args:
            player: the seat that is to act.
            sampler: gives a random number from 0 to 1.
        """
        if self.node is None or player != self.node.player or self.is_terminal():
            raise InputError(f"only the seat that is to act can resample, and {player} is not")
        return SpielState(self.get_game(), self.node.resampled(int(sampler() * 2**53)))

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.legal() if self.node else []

    def _apply_action(self, action: int) -> None:
        if self.node:
            self.node.play(action)
            self.payment = self.payment and self.node.pay()
            return
        if not 0 <= action < _BYTE_VALUES:
            raise IllegalActionError(f"a chance outcome is from 0 to 255, not {action}")
        self.seed += bytes([action])
        if len(self.seed) == _SEED_BYTES:
            game, seed = self.get_game(), int.from_bytes(self.seed, "little")
            self.node = Node.dealt(game.game, game.options, seed)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"seed:{action}"
        return self.get_game().game.action_name(action)

    def __str__(self) -> str:
        if self.node is None:
            return f"seed so far: {self.seed.hex()}"
        return "\n".join(map(self.node.describe, range(self.node.seats)))


class SpielObserver:
    """With perfect recall there is only a string, as no vector holds a whole episode."""

    def __init__(self, game: Game, options: Options, perfect_recall: bool) -> None:
        size, hands = game.observation.size, game.extras_under(options).get("hands")
        tensor = np.zeros(size + (hands.low.size if hands else 0), np.float32)
        parts = {"observation": tensor[:size]}
        parts |= {"hands": tensor[size:].reshape(hands.shape)} if hands else {}
        self.tensor: np.ndarray | None = None if perfect_recall else tensor
        self.dict = {} if perfect_recall else parts

    def set_from(self, state: SpielState, player: int) -> None:
        """Write a seat's vector into `tensor`, and after it any open hands."""
        player = checks.whole("player", player, 0, state.num_players() - 1)
        if self.tensor is not None and state.node:
            state.node.observe(player, self.dict["observation"])
            if "hands" in self.dict:
                self.dict["hands"][:] = state.node.hands(player)
        elif self.tensor is not None:
            self.tensor.fill(0)

    def string_from(self, state: SpielState, player: int) -> str:
        """A seat's view as JSON; with perfect recall, after all that it has seen before."""
        player = checks.whole("player", player, 0, state.num_players() - 1)
        if state.node is None:
            return f"seat {player}: no cards yet"
        return (state.node.recall if self.tensor is None else state.node.describe)(player)


@cache
def _type_of(game: Game, pays_deals: bool = False) -> Any:
    kind = pyspiel.GameType
    is_fixed = "num_players" not in game.options().as_dict()
    return kind(
        short_name=game.name,
        long_name=game.name.title(),
        dynamics=kind.Dynamics.SEQUENTIAL,
        chance_mode=kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kind.Information.IMPERFECT_INFORMATION,
        utility=kind.Utility.ZERO_SUM,
        reward_model=kind.RewardModel.REWARDS if pays_deals else kind.RewardModel.TERMINAL,
        min_num_players=game.options().seats,
        max_num_players=game.options().seats if is_fixed else MAX_SEATS,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters_of(game.options()) | {"players": 0},
    )


def _parameters_of(options: Options, rewards: str = "final") -> dict[str, Any]:
    """OpenSpiel has no lists, and reads 8-9-10 as a number, so both are written with ";"."""
    written = {k: ";".join(map(str, v)) for k, v in vars(options).items() if isinstance(v, tuple)}
    written |= {k: v.replace("-", ";") for k, v in vars(options).items() if isinstance(v, str)}
    preset = {"preset": ""} if options.presets else {}
    return options.as_dict() | written | preset | {"rewards": rewards}


def _options_in(game: Game, params: Mapping[str, Any]) -> Options:
    """OpenSpiel lists what a user gave, sorted, and then fills in defaults, also sorted. Only the
    first run of names may override a preset."""
    defaults, given, is_named = _type_of(game).parameter_specification, {}, True
    for before, name in pairwise(["", *params]):
        is_named, value = is_named and before < name, params[name]
        if value != defaults.get(name) or (is_named and name != "preset"):
            is_text = isinstance(value, str) and isinstance(getattr(game.options, name, None), str)
            given[name] = value.replace(";", "-") if is_text else value
    given.pop("rewards", None)
    if (players := given.pop("players", 0)) and "num_players" in defaults:
        given.setdefault("num_players", players)
    options = game.options.read(given)
    if players not in (0, options.seats):
        raise InputError(f"players={brief(players)}, but this game has {options.seats}")
    return options


def _load(game: Game, options: Options, rewards: str = "final") -> SpielGame:
    return pyspiel.load_game(game.name, _parameters_of(options, rewards))


# A class for each game: OpenSpiel crashes at exit when it frees any other kind of factory.
for _name in ("chinchon", "sasaki"):
    pyspiel.register_game(_type_of(find_game(_name)), type(_name, (SpielGame,), {"name": _name}))

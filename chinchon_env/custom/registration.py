"""`register_game`, which makes a whole `Game` of the little that a user gives."""

import inspect
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chinchon_env.core.layout import Feature, Layout
from chinchon_env.core.state import MAX_ACTIONS, MAX_SEATS, fields_of, state_dtype
from chinchon_env.envs.aec import CardGameEnv
from chinchon_env.envs.batch import Batch
from chinchon_env.envs.parallel import ParallelGameEnv
from chinchon_env.envs.parallel_batch import ParallelBatch
from chinchon_env.envs.registration import register_ids
from chinchon_env.errors import InputError, WrongTypeError, brief, unknown
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import GAMES, find_game

from . import State, compiled
from .checking import play_checked
from .engine import Limits, engine_of

_MOST_MOVES, _FIRST_GAMES = 20_000, 500


class Environments(NamedTuple):
    """A registered game's makers, which take the arguments of those in `sasaki_v0`."""

    env: Callable[..., CardGameEnv]
    parallel_env: Callable[..., ParallelGameEnv]
    batch: Callable[..., Batch]
    parallel_batch: Callable[..., ParallelBatch]


def register_game(
    name: str,
    *,
    seats: int,
    actions: Sequence[str],
    rewards: tuple[float, float],
    max_moves: int,
    state: type[State],
    observation: Sequence[Feature],
    begin: Callable[[Any], None],
    apply: Callable[[Any, int], None],
    observe: Callable[[Any, int, np.ndarray], None],
    secret: Sequence[str] = (),
) -> Environments:
    """Compile a [game of your own](own-game.md), check 500 episodes, and make it known by its name.

    Args:
        name: in lower case, such as "kuhn_poker". It replaces an earlier game of yours.
        seats: from 2 to 4.
        actions: the name of each, by number; at most 256.
        rewards: the least and the most that a seat can get. An episode's add up to 0.
        max_moves: the most that an episode can have.
        state: a subclass of `State`.
        observation: the blocks of a seat's vector, in order.
        begin: `(game)` deals, and asks for the first decision.
        apply: `(game, action)` makes a legal move; then it asks for the next, or finishes.
        observe: `(game, seat, out)` writes what that seat knows into a vector of zeros.
        secret: the actions that the other seats do not see, and that `history` leaves out.
    """
    if not (isinstance(name, str) and re.fullmatch("[a-z][a-z0-9_]{0,63}", name)):
        raise InputError(f"a game's name has lower-case letters, digits and _, not {brief(name)}")
    if isinstance(GAMES.get(name), str):
        raise InputError(f"{name} is the name of a built-in game")
    seats, names = checks.whole("seats", seats, 2, MAX_SEATS), _action_names(actions)
    for action in (secret := [secret] if isinstance(secret, str) else secret):
        if action not in names:
            raise InputError(unknown("secret action", action, names))
    max_moves = checks.whole("max_moves", max_moves, 1, _MOST_MOVES)
    limits, dtype = Limits(len(names), max_moves, *_bounds(rewards)), _dtype_of(state)
    features = _features(observation)
    engine = engine_of(
        _rule("begin", begin, "game"),
        _rule("apply", apply, "game", "action"),
        _rule("observe", observe, "game", "seat", "out"),
        dtype,
        limits,
        [action in secret for action in names],
    )
    by_seat = (each._replace(name=f"{each.name}_{k}") for k in range(seats) for each in features)
    game = Game(
        name=name,
        options=_options_class(name, seats, limits),
        actions=names,
        action_features=np.eye(len(names), dtype=np.float32),
        dtype=dtype,
        configure=lambda game, options: None,
        engine=engine,
        observation=Layout(*features),
        state=Layout(*by_seat),
        view=lambda game, seat, history: {"phase": "play"},
        history_length=min(max_moves, Game.history_length),
        registered_by=sys._getframe(1).f_globals.get("__name__"),
    )
    play_checked(game, _FIRST_GAMES, 0)
    GAMES[name] = game
    kinds: Any = CardGameEnv, ParallelGameEnv, Batch, ParallelBatch
    made = Environments(*(partial(kind, game) for kind in kinds))
    register_ids(name, made.env, made.parallel_env, opponents="random")
    return made


def _action_names(actions: Any) -> tuple[str, ...]:
    names = tuple(actions) if isinstance(actions, list | tuple) else ()
    if not (0 < len(names) <= MAX_ACTIONS and all(isinstance(name, str) for name in names)):
        raise InputError(
            f"actions must be a list of 1 to {MAX_ACTIONS} names, not {brief(actions)}"
        )
    taken = {"", "wait"}  # the Parallel API adds `wait`
    for name in names:
        if name.lower() in taken or name != name.strip():
            raise InputError(f"the action {name!r} needs a name of its own, which is not 'wait'")
        taken.add(name.lower())
    return names


def _bounds(rewards: Any) -> tuple[float, float]:
    if not (isinstance(rewards, list | tuple) and len(rewards) == 2):
        raise InputError(f"rewards must be a least and a most, not {brief(rewards)}")
    least = checks.real("the least reward", rewards[0], -1e6, -1e-6)
    return least, checks.real("the greatest reward", rewards[1], 1e-6, 1e6)


def _dtype_of(state: Any) -> np.dtype:
    if not (isinstance(state, type) and issubclass(state, State)):
        raise WrongTypeError(f"state must be a subclass of State, not {brief(state)}")
    own = (kind for kind in state.__mro__ if kind not in State.__mro__)
    declared = {name for kind in own for name in inspect.get_annotations(kind)}
    if taken := declared & {name for name, *_ in fields_of(State)}:
        raise InputError(f"State has a field `{min(taken)}` of its own: give yours another name")
    for field in fields_of(state):
        try:
            kind = np.dtype([field])[0]
        except (TypeError, ValueError):
            kind = np.dtype(object)
        if kind.base.kind not in ("iuf" if kind.shape else "biuf"):  # Numba nests no bool array
            raise InputError(
                f"the field `{field[0]}` must be an int, a float, a bool, or an array of integers "
                "or floats, such as Annotated[np.ndarray, np.int8, (2, 5)]"
            )
    return state_dtype(state)


def _features(observation: Any) -> list[Feature]:
    given = observation if type(observation) in (list, tuple) else ()
    if not (given and all(isinstance(each, Feature) for each in given)):
        raise WrongTypeError(f"observation must be a list of Features, not {brief(observation)}")
    features: dict[str, Feature] = {}
    for name, shape, doc, low, high in given:
        if name in features:
            raise InputError(f"the observation has two blocks called {name!r}")
        sizes = (checks.whole(f"a size of {name}", n, 1, 2**16) for n in np.ravel(shape).tolist())
        low = checks.real(f"the low of {name}", low, -1e30, 1e30)
        high = checks.real(f"the high of {name}", high, low, 1e30)
        features[name] = Feature(name, tuple(sizes), doc, low, high)
    return list(features.values())


def _rule(name: str, function: Any, *parameters: str) -> Any:
    if not inspect.isfunction(function) or function.__code__.co_argcount != len(parameters):
        raise WrongTypeError(f"{name} must be a plain function of ({', '.join(parameters)})")
    return function if hasattr(function, "jit_options") else compiled(function)


def _options_class(name: str, seats: int, limits: Limits) -> type[Options]:
    """The game has no options. A pickle finds the class by the game's `name`."""
    facts = {"seats": seats, "forfeit": limits.least, "longest_deal": limits.max_moves}
    facts |= {"reward_bounds": (limits.least, limits.most)}  # type: ignore[dict-item]
    pickled = {"__reduce__": lambda self: (_options_of, (find_game(name),))}
    return type("NoOptions", (Options,), facts | pickled)


def _options_of(game: Game) -> Options:
    return game.options()

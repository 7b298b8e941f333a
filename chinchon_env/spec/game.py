"""What a game must provide. The adapters, the trainer and the evaluator know nothing more."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from chinchon_env.core.bots import (
    Bot,
    Reader,
    ReadHouse,
    Reconstruct,
    Strategy,
    policy_bot,
    read_no_house,
    reader,
    reconstruct_nothing,
)
from chinchon_env.core.determinization import Determinizer, determinization_kernel
from chinchon_env.core.history import MAX_CARD
from chinchon_env.core.kernels import Engine, Kernels
from chinchon_env.core.layout import Layout
from chinchon_env.core.search import SearchPlan, search_bot
from chinchon_env.core.state import MAX_SEATS
from chinchon_env.errors import InputError, WrongTypeError, brief, unknown

from . import checks
from .options import Options

View = dict[str, Any]
History = list[list[Any]]


Bounds = tuple[float, float]


class Figure(NamedTuple):
    """A statistic of play: one column of `state.tally` over another, each summed over games."""

    name: str
    doc: str
    total: int
    per: int
    bounds: Bounds = (0, 1)
    """The least and the most that it can be under any rules."""
    narrowed: Callable[[Any], Bounds] | None = None
    """The same under given options, if they narrow it."""

    def bounds_under(self, options: Options) -> Bounds:
        """The least and the most that it can be under the rules `options`."""
        return self.narrowed(options) if self.narrowed else self.bounds


@dataclass(frozen=True, eq=False)
class Game:
    """One game: its rules in compiled code, its layouts, and what optional features need."""

    name: str
    options: type[Options]
    actions: tuple[str, ...]
    """Each action's name, by number."""
    action_features: np.ndarray
    dtype: np.dtype
    """The state, from `state_dtype`."""
    configure: Callable[[Any, Any], None]
    """Write the options into a state."""
    engine: Engine
    observation: Layout
    state: Layout
    view: Callable[[Any, int, History], View]
    """The game's own keys of a seat's view, and its `phase` as if that seat were to act."""

    # The rest is optional.
    registered_by: str | None = None
    """The user's module that called `register_game`."""
    ui: str | None = None
    """The module whose `PRESENTER` shows it, in the render modes, `play`, `replay` and `advise`."""
    set_deal: Callable[[np.ndarray, Mapping[str, Any]], None] | None = None
    """Replace the first deal of a just-begun game, an array of one state, by a chosen one."""
    reconstruct: Reconstruct = reconstruct_nothing
    """Rebuild a state from an observation; false if no seat to act could have made it."""
    baselines: Mapping[str, Strategy] = field(default_factory=dict)
    search: SearchPlan | None = None
    determinizer: Determinizer | None = None
    """What `determinize` needs besides `reconstruct`."""
    history_length: int = 128
    """The rows of the extra `history`."""
    house: Layout | None = None
    """The extra `house`: the rules that the observation does not show."""
    assume_house: Callable[[Any, np.ndarray], np.ndarray] | None = None
    """What `house_from` gives, in a game that has a `house`."""
    read_house: ReadHouse = read_no_house
    """Write what a row of `house` shows into a state, before `reconstruct`."""
    asked_together: tuple[str, ...] = ()
    """Actions that are offered to several seats in turn, with nothing to be seen in between."""
    figures: tuple[Figure, ...] = ()
    teams: Callable[[np.ndarray], np.ndarray] | None = None
    """For an array of states, [games, seats] bools: who is on the first of two teams."""

    kernels: Kernels = field(init=False)
    """The compiled loops around the engine. A property would slow every step."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "kernels", Kernels(self.engine))

    @property
    def version(self) -> str:
        """The name of the observation and action layouts."""
        return f"{self.name}_v0"

    def extras_under(self, options: Options) -> dict[str, Box]:
        """The space of each input that a seat may be given beside its vector, under `options`."""
        if not options.shows_hands:
            return self._extras
        return self._extras | {"hands": self._hands_spaces[options.seats - 1]}

    @cached_property
    def _extras(self) -> dict[str, Box]:
        most = np.tile([MAX_SEATS - 1, len(self.actions) - 1, MAX_CARD], (self.history_length, 1))
        spaces = {"history": Box(-1, most, dtype=np.int16)}
        return spaces | ({"house": self.house.space()} if self.house else {})

    @cached_property
    def _hands_spaces(self) -> dict[int, Box]:
        hand = self.observation.blocks["hand"]
        return {others: Box(hand.low, hand.high, (others, *hand.shape)) for others in (1, 2, 3)}

    def extras_in(self, names: Any, options: Options, *others: str) -> tuple[str, ...]:
        """The checked `names` of some extras under `options`. The caller supplies any `others`."""
        names = [names] if isinstance(names, str) else names or ()
        if not isinstance(names, list | tuple | set | frozenset):
            raise WrongTypeError(f"extras must be a list of names, not {brief(names)}")
        known = (*self.extras_under(options), *others)
        for name in names:
            if name == "hands" and name not in known and "open_hands" in vars(options):
                raise InputError("the extra 'hands' needs the option open_hands=True")
            if name not in known:
                raise InputError(unknown(f"extra of {self.name}", name, known))
        return tuple(name for name in known if name in names)

    def hands_in(self, obs: Mapping[str, Any], rows: int) -> np.ndarray:
        """The checked extra `hands` of an `obs` of so many `rows`, at a table of any size."""
        hands = np.array(obs["hands"], np.float32, order="C", ndmin=3)
        if not any(hands.shape == (rows, *space.shape) for space in self._hands_spaces.values()):
            raise InputError(
                f"hands must have {self._hands_spaces[1].shape[1]} numbers for each other seat, "
                f"in each of {rows} rows; not the shape {np.shape(obs['hands'])}"
            )
        return hands

    def house_in(self, obs: Mapping[str, Any], options: Options, vectors: np.ndarray) -> np.ndarray:
        """The checked extra `house` of an agent's input, or if it has none, `house_from`.

        Args:
            obs: the input, of one row or n.
            options: the rules of the environment.
            vectors: its observations, [n, observation size].

        Returns:
            [n, house size] float32.
        """
        if self.house is None or "house" not in obs:
            return self.house_from(options, vectors)
        house = np.array(obs["house"], np.float32, order="C", ndmin=2)
        if house.shape != (len(vectors), self.house.size):
            raise InputError(
                f"house must have {self.house.size} numbers for each of {len(vectors)} rows, "
                f"not the shape {np.shape(obs['house'])}"
            )
        return house

    def house_from(self, options: Options, observations: np.ndarray) -> np.ndarray:
        """The extra `house` for a caller who gave none, from the rules and what the vectors show.

        Args:
            options: the rules of the environment.
            observations: [n, observation size].

        Returns:
            [n, house size] float32.
        """
        if self.assume_house is None:
            return np.zeros((len(observations), self.house.size if self.house else 0), np.float32)
        return self.assume_house(options, observations)

    @cached_property
    def reader(self) -> Reader:
        """The compiled way from a seat's inputs back to a state."""
        return reader(self.reconstruct, self.read_house)

    @cached_property
    def determinize(self) -> Callable[..., int]:
        """The compiled loop that makes whole games of a seat's inputs."""
        if self.determinizer is None:
            raise InputError(f"{self.name} has no imagined deals, and so no search")
        return determinization_kernel(self.reader, self.determinizer)

    @cached_property
    def bots(self) -> dict[str, Bot]:
        """Every baseline, compiled to play from observations."""
        found = {"random": policy_bot()}
        found |= {name: policy_bot(self.reader, p) for name, p in self.baselines.items()}
        if self.search:
            found["search"] = search_bot(self.reader, self.engine, self.search)
        return found

    @cached_property
    def _action_ids(self) -> dict[str, int]:
        return {name.lower(): action for action, name in enumerate(self.actions)}

    def action_name(self, action: int) -> str:
        """The name of the action with this number."""
        return self.actions[checks.whole("an action", action, 0, len(self.actions) - 1)]

    def action_id(self, name: str) -> int:
        """The number of the action with this name, in any letter case."""
        action = self._action_ids.get(name.strip().lower()) if isinstance(name, str) else None
        if action is None:
            examples = {known.partition(":")[0]: known for known in self.actions}.values()
            raise InputError(f"unknown action {brief(name)}; names look like {', '.join(examples)}")
        return action

"""Play both engines under random options, and hold them to their invariants."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from chinchon_env.agents.baseline import Baseline
from chinchon_env.games.sasaki.cards import ALL_FACES, FACES, HAND, PACK
from chinchon_env.simulator import Observations, Outcomes, Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.registry import find_game

Array = np.ndarray
Random = np.random.Generator

RULE_SETS = 64  # at a time
WHIMS = (0.0, 0.05, 0.3, 1.0)  # a table's share of random moves; the rest are greedy
UNSEEN_MOVES = 16  # the most declines, or `done`s, between two public moves


def chinchon_rules(rng: Random) -> dict[str, Any]:
    deck = rng.choice([40, 48, 50])
    rules = {
        "num_players": rng.choice([2, 3, 4]),
        "deck": deck,
        "wild_ace": rng.choice([True, False]),
        "layoffs": rng.choice(["always", "not_after_perfect", "never"]),
        "episode": rng.choice(["match", "deal"]),
        "limit": rng.choice([1, 100, 1_000, rng.integers(1, 300)]),
        "max_turns": rng.choice([1, 200, 10_000, rng.integers(1, 100)]),
        "max_deals": rng.choice([1, 100, 10_000, rng.integers(1, 10)]),
    }
    eliminates = rng.random() < 0.7
    house_rules = {
        "closing": rng.choice(["one_card", "sum"]),
        "close_limit": rng.integers(11),
        "first_turn_close": rng.choice([True, False]),
        "close_past_limit": rng.choice([True, False]),
        "discard_wild": rng.choice([True, False]),
        "faces": rng.choice(["deck", "ten", "rank", "8-9-10" if deck == 40 else "deck"]),
        "wild_value": rng.integers(11, 26),
        "wild_chinchon": rng.choice([-50, -10, rng.integers(-50, -9)]),
        "max_reshuffles": rng.choice([0, 1, 3, 10_000]),
        "match_end": "elimination" if eliminates else "first",
        "reentries": rng.integers(4) * eliminates,
    }
    return rules | (house_rules if rng.random() < 0.8 else {})


def sasaki_rules(rng: Random) -> dict[str, Any]:
    return {
        "night": rng.choice([False, True]),
        "pair_sequences": rng.choice(["special", "apart", "off"]),
        "pair_points": rng.integers(-100, 101, 3),
        "lone_points": rng.integers(-100, 101, 4),
    }


def are_a_partition(parts: Array, whole: Array | int) -> Array:
    """Sets add up to their union only if they share nothing."""
    return (np.bitwise_or.reduce(parts, axis=1) == whole) & (parts.sum(axis=1) == whole)


def stacked_cards(cards: Array, sizes: Array) -> Array:
    """Each card of a pile or a stock, as a set."""
    return (np.arange(cards.shape[1]) < sizes[:, None]).astype(np.int64) << cards


def chinchon_cards_are_conserved(states: Array) -> Array:
    hands, stock = states["hands"], stacked_cards(states["stock"], states["stock_size"])
    places = np.column_stack([hands, stock, states["in_pile"], states["on_table"]])
    melds = states["meld_cards"] * (np.arange(8) < states["melds"][:, None])
    return (
        are_a_partition(places, states["deck"])
        & are_a_partition(stacked_cards(states["pile"], states["pile_size"]), states["in_pile"])
        & are_a_partition(melds, states["on_table"])
        & ~(states["taken"] & ~hands).any(axis=1)
        & ~(hands * (states["absent"][:, None] >> np.arange(4) & 1)).any(axis=1)
    )


def sasaki_cards_are_conserved(states: Array) -> Array:
    hands, dealt = states["hands"], states["hands"] + states["played"]
    overdrawn = hands & int("8" * FACES, 16)  # no count reaches 8 but by going below 0
    return (
        are_a_partition(states["dealt"], PACK)
        & (dealt.sum(axis=1) == ALL_FACES)
        & (dealt % 15 == HAND).all(axis=1)  # the sum of its hexadecimal digits
        & ~overdrawn.any(axis=1)
    )


class Subject(NamedTuple):
    random_rules: Callable[[Random], dict[str, Any]]
    cards_are_conserved: Callable[[Array], Array]


SUBJECTS = {
    "chinchon": Subject(chinchon_rules, chinchon_cards_are_conserved),
    "sasaki": Subject(sasaki_rules, sasaki_cards_are_conserved),
}


class Watch:
    """Checks some games after every move."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._space = simulator, simulator.game.observation.space()
        rules = [simulator.options[row % len(simulator.options)] for row in simulator.all]
        self._longest_deal = np.array([each.longest_deal for each in rules])
        self._most_deals = np.array([each.as_dict().get("max_deals", 1) for each in rules])
        self._progress = np.zeros((3, len(rules)), np.int64)
        self._stalled = np.zeros(len(rules), np.int64)

    def check(self, result: Outcomes, seen: Observations) -> None:
        states, rewards = self._simulator.states, result.rewards
        conserved = SUBJECTS[self._simulator.game.name].cards_are_conserved(states)
        low, high = self._space.low <= seen.observation, seen.observation <= self._space.high
        self._hold("cards are conserved", conserved)
        self._hold("rewards sum to zero", np.abs(rewards.sum(axis=1)) < 1e-5)
        self._hold("rewards come at the end", result.done | ~rewards.any(axis=1))
        self._hold("no reward is below a forfeit's", rewards.min(axis=1) >= states["forfeit"])
        self._hold("there is a legal move", seen.action_mask.any(axis=1))
        self._hold("observations are in bounds", (low & high).all(axis=1))
        self._hold("episodes end", self._is_nearing_its_end(states))
        self._hold("the seat to act is in", states["absent"] >> states["player"] & 1 == 0)
        potential = self._simulator.potential(self._simulator.all)
        self._hold("potentials sum to zero", np.abs(potential.sum(axis=1)) < 1e-6)

    def check_bystanders(self, rng: Random) -> None:
        """What any seat is shown, one that is out too, and its extras."""
        simulator = self._simulator
        seats = rng.integers(simulator.states["seats"])
        spaces = simulator.game.extras_under(simulator.game.options())
        shown = simulator.extras(list(spaces), simulator.all, seats)
        shown["observation"] = simulator.observe(simulator.all, seats).observation
        for name, space in (spaces | {"observation": self._space}).items():
            fits = (space.low <= shown[name]) & (shown[name] <= space.high)
            self._hold(f"{name} is in bounds", fits.reshape(len(seats), -1).all(axis=1))

    def _is_nearing_its_end(self, states: Array) -> Array:
        """Public moves keep coming, a deal has only so many, and an episode so many deals."""
        progress = np.stack([states["episode"], states["deals"], states["moves"]])
        self._stalled = (self._stalled + 1) * (progress == self._progress).all(axis=0)
        self._progress = progress
        return (
            (self._stalled <= UNSEEN_MOVES)
            & (states["moves"] <= self._longest_deal)
            & (states["deals"] < self._most_deals)
        )

    def _hold(self, invariant: str, holds: Array) -> None:
        if not holds.all():
            row = int(holds.argmin())
            state = self._simulator.state(row)
            raise AssertionError(
                f"broken: {invariant}; seed {state.seed}, episode {state.episode}, "
                f"{self._simulator.options[row % len(self._simulator.options)]}"
            )


def garbled(observations: Array, masks: Array, rng: Random) -> tuple[Array, Array]:
    """Real rows, with anything from one number to all of them made nonsense."""
    odd = np.array([0, 0, 1, 1, 0.25, 0.5, -1, 3, 1e30, np.inf, -np.inf, np.nan], np.float32)
    share = rng.choice([0.001, 0.003, 0.01, 0.1, 1], (len(masks), 1))
    spoilt = rng.random(observations.shape) < share
    borrowed = np.roll(observations, 1, axis=0)
    nonsense = np.where(rng.random(share.shape) < 0.3, borrowed, rng.choice(odd, spoilt.shape))
    wrong_masks = rng.choice(np.array([0, 1, -1, 127], np.int8), masks.shape)
    wrong_masks *= rng.random(share.shape) < 0.9
    return (
        np.where(spoilt, nonsense, observations),
        np.where(rng.random(masks.shape) < share, wrong_masks, masks),
    )


def feed_garbage(game: Game, seen: Observations, rng: Random) -> None:
    rows = list(zip(*garbled(seen.observation, seen.action_mask, rng), strict=True))
    for name in game.bots:
        agent = Baseline(game, name, 0, 2 if name == "search" else None)
        for observation, mask in rows:
            obs = {"observation": observation, "action_mask": mask}
            if game.house and rng.random() < 0.5:
                obs["house"] = rng.choice([0, 0, 1, 1, 0.25, 0.5, -1, 1e30], game.house.size)
            with suppress(ValueError):
                agent.act(obs)


def play_a_while(game: Game, count: int, steps: int, rng: Random) -> int:
    """Play `count` games under new rules, and give the number of episodes that ended."""
    rules = [game.options.of(SUBJECTS[game.name].random_rules(rng)) for _ in range(RULE_SETS)]
    simulator, whims = Simulator(game, rules, count), rng.choice(WHIMS, count)
    greedy, random = (Baseline(game, name, rng.integers(2**63)) for name in ("greedy", "random"))
    simulator.start(simulator.all, rng.integers(2**64, size=count, dtype=np.uint64), 0)
    watch, seen, episodes = Watch(simulator), simulator.observe(simulator.all), 0
    for step in range(steps):
        obs = {"observation": seen.observation, "action_mask": seen.action_mask}
        obs |= simulator.extras(greedy.extras, simulator.all, seen.seats)
        actions = np.where(rng.random(count) < whims, random.act(obs), greedy.act(obs))
        result = simulator.advance(simulator.all, actions, restart=True)
        watch.check(result, simulator.observe(simulator.all, out=seen))
        episodes += int(result.done.sum())
        if step % 16 == 0:
            watch.check_bystanders(rng)
    feed_garbage(game, seen, rng)
    return episodes


def soak(name: str, decisions: int, seed: int = 0, count: int = 512, steps: int = 1_000) -> int:
    """Make at least so many decisions, and give the number of episodes that ended."""
    rng, rounds = np.random.default_rng(seed), -(-decisions // (count * steps))
    return sum(play_a_while(find_game(name), count, steps, rng) for _ in range(rounds))

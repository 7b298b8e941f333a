"""Playing either game by the names of its moves, as the rule books do."""

import random
from itertools import product

import numpy as np

from chinchon_env import chinchon_v0, make_agent, sasaki_v0

MODULES = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}
GAMES = tuple(MODULES)
UNSEEN_MOVES = ("done", "decline")


class Table:
    """An AEC game in progress, with seats as numbers and moves as names."""

    def __init__(self, env):
        self.env = env
        self.seats = range(len(env.possible_agents))

    @property
    def player(self):
        return self.env.possible_agents.index(self.env.agent_selection)

    @property
    def over(self):
        return all(self.env.terminations.values())

    @property
    def legal(self):
        mask = self.observe()["action_mask"]
        return [self.env.action_name(action) for action in mask.nonzero()[0]]

    @property
    def asked(self):
        """Who is to decide, and what."""
        return self.player, self.view()["phase"]

    @property
    def hands(self):
        return [self.view(seat)["hand"] for seat in self.seats]

    @property
    def rewards(self):
        return list(self.env.rewards.values())

    @property
    def outcome(self):
        """The totals or places that a batch would report."""
        return self.env._simulator.states["outcome"][0, : len(self.seats)].tolist()

    def view(self, seat=None):
        return self.env.view(self._agent(seat))

    def observe(self, seat=None):
        return self.env.observe(self._agent(seat))

    def seen(self, seat=None):
        """A seat's observation, block by block."""
        return blocks(self.observe(seat)["observation"], self.env.observation_layout)

    def state(self):
        return blocks(self.env.state(), self.env.state_layout)

    def knowledge(self, seat):
        """All that reaches a seat, in a form that `==` compares."""
        agent = self._agent(seat)
        known = {name: array.tobytes() for name, array in self.observe(seat).items()}
        known |= {"view": self.view(seat), "info": dict(self.env.infos[agent])}
        known["reward"] = self.env.rewards[agent]
        if self.env.render_seat == seat:
            known["text"] = self.env.render()
        return known

    def everything(self):
        """The whole position, hidden cards included, in a form that `==` compares."""
        return (
            self.player,
            self.env.state().tobytes(),
            [self.knowledge(seat) for seat in self.seats],
        )

    def play(self, *moves):
        for move in moves:
            self.env.step(self.env.action_id(move))
        return self

    def play_out(self, player):
        while not self.over:
            self.play(player(self))
        return self

    def _agent(self, seat):
        return self.env.agent_selection if seat is None else self.env.possible_agents[seat]


def start(game, seed=0, deal=None, **settings):
    env = MODULES[game].env(**settings)
    env.reset(seed=seed, options={"deal": deal})
    return Table(env)


def blocks(vector, layout):
    return {name: vector[block.slice].reshape(block.shape) for name, block in layout.items()}


def differences(seen, expected):
    """The names of the expected blocks that are not as seen."""
    assert all(np.shape(block) == seen[name].shape for name, block in expected.items())
    return [name for name in expected if not np.abs(seen[name] - expected[name]).max() < 1e-5]


def mixed_player(table, seed, whim=0.25):
    """Greedy play, which reaches the ends of games, with a share of random moves.

    Rare decisions are always left to chance, so that both answers to each are seen.
    """
    rng, greedy = random.Random(seed), make_agent("greedy", table.env)

    def choose(table):
        legal = table.legal
        pigs = [move for move in legal if move in ("play:10r-10r", "play:10b-10b")]
        if pigs and rng.random() < 0.5:
            return pigs[0]
        if legal[-1] in UNSEEN_MOVES or rng.random() < whim:
            return rng.choice(legal)
        return table.env.action_name(greedy.act(table.observe()))

    return choose


def random_actions(masks, rng):
    """A legal action for each row."""
    return np.argmax(masks * (1 + rng.random(masks.shape, np.float32)), axis=-1)


def house_rules(deck, rng):
    """A random mix of Chinchón's house rules."""
    eliminates = rng.random() < 0.7
    return {
        "closing": rng.choice(["one_card", "sum"]),
        "close_limit": rng.choice([0, 4, 5, 10, 10, rng.randint(1, 9)]),
        "first_turn_close": rng.random() < 0.6,
        "close_past_limit": rng.random() < 0.5,
        "discard_wild": rng.random() < 0.5,
        "faces": rng.choice(["deck", "ten", "rank", "8-9-10" if deck == 40 else "deck"]),
        "wild_value": rng.randint(11, 25),
        "wild_chinchon": rng.choice([-10, -50, rng.randint(-49, -11)]),
        "max_reshuffles": rng.choice([0, 1, 2, 10_000]),
        "match_end": "elimination" if eliminates else "first",
        "reentries": rng.choice([0, 1, 1, 2, 3]) if eliminates else 0,
    }


def every_rules(game):
    """Each combination of the first options that name a choice, with the numbers varied.

    Half of Chinchón's have house rules too.
    """
    rng, house = random.Random(0), random.Random(1)
    if game == "chinchon":
        return [
            {
                "num_players": seats,
                "deck": deck,
                "wild_ace": wild_ace,
                "layoffs": layoffs,
                "episode": episode,
                "limit": rng.choice([1, 20, 40, 100]),
                "max_turns": rng.choice([1, 5, 25, 40]),
                "max_deals": rng.choice([1, 2, 3]),
            }
            | (house_rules(deck, house) if house.random() < 0.5 else {})
            for seats, deck, wild_ace, layoffs, episode in product(
                (2, 3, 4),
                (40, 48, 50),
                (True, False),
                ("always", "not_after_perfect", "never"),
                ("match", "deal"),
            )
        ]
    return [
        {
            "night": night,
            "pair_sequences": pair_sequences,
            "pair_points": [rng.randint(-100, 100) for _ in range(3)],
            "lone_points": [rng.randint(-100, 100) for _ in range(4)],
        }
        for night, pair_sequences in product((False, True), ("special", "apart", "off"))
    ]

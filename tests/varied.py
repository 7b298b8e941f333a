"""Seeded games of all kinds, for tests of what must hold at every moment."""

import random
from itertools import cycle, islice

from tests.games.chinchon import deals as chinchon
from tests.games.sasaki import deals as sasaki
from tests.playing import every_rules, mixed_player, start

CONTRIVED_DEAL = {"chinchon": chinchon.contrived_deal, "sasaki": sasaki.contrived_deal}
PHASES = {
    "chinchon": {"draw", "discard", "layoff"},
    "sasaki": {"run", "stop", "play", "kick", "stab"},
}


def varied_deals(game, count):
    """(seed, rules, contrived deal), going through every choice of options before any repeats."""
    rng, rule_sets = random.Random(count), every_rules(game)
    rng.shuffle(rule_sets)
    for seed, rules in enumerate(islice(cycle(rule_sets), count)):
        yield seed, rules, CONTRIVED_DEAL[game](rules, rng)


def varied_games(game, count, **settings):
    """(table, player). Three in four begin with a contrived deal."""
    for seed, rules, deal in varied_deals(game, count):
        table = start(game, seed, deal if seed % 4 else None, **rules, **settings)
        yield table, mixed_player(table, seed)


def varied_moments(game, count, **settings):
    """The table at each decision of those games, and at the end of each."""
    for table, player in varied_games(game, count, **settings):
        yield table
        while not table.over:
            yield table.play(player(table))

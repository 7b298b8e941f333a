"""The engine beside the slow reference, under random mixes of all options."""

import random
from collections import Counter
from typing import Any

from tests.games.chinchon.deals import contrived_deal, reference_for
from tests.playing import Table, house_rules, mixed_player, start
from tests.reference.comparing import play_side_by_side

_EPISODES_A_MIX = 4


def random_rules(rng: random.Random) -> dict[str, Any]:
    deck = rng.choice([40, 48, 50])
    return {
        "num_players": rng.choice([2, 3, 3, 4, 4]),
        "deck": deck,
        "wild_ace": rng.random() < 0.6,
        "layoffs": rng.choice(["always", "not_after_perfect", "never"]),
        "episode": rng.choice(["match"] * 5 + ["deal"]),
        "limit": rng.choice([1, 20, 50, 60, 70, 100]),
        "max_turns": rng.choice([1, 2, 4, 4, 6, 6, 9, 30]),
        "max_deals": rng.choice([1, 2, 3, 100]),
        **house_rules(deck, rng),
    }


def _deal_again(table: Table, seed: int, rng: random.Random) -> None:
    rules = table.env.rules
    deal = contrived_deal(rules, rng)
    below_limit = [rng.choice([1, 3, 10, 40, 80, rules["limit"]]) for _ in table.seats]
    deal["scores"] = [rules["limit"] - points for points in below_limit]
    deal["reentries"] = [rng.randint(0, rules["reentries"]) for _ in table.seats]
    table.env.reset(seed=seed, options={"deal": deal if rng.random() < 0.85 else None})


def compare(episodes: int, seed: int = 0) -> Counter[str]:
    """Play so many episodes in both, and give what happened in them. A difference raises."""
    rng, events = random.Random(seed), Counter[str]()
    for episode in range(episodes):
        if episode % _EPISODES_A_MIX == 0:
            table = start("chinchon", **random_rules(rng))
        _deal_again(table, rng.getrandbits(64), rng)
        reference = reference_for(table)
        play_side_by_side(table, reference, mixed_player(table, episode, rng.choice([0.05, 0.25])))
        events.update(reference.events, deals=reference.deals_played)
    return +events

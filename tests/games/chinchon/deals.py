"""Chosen deals of Chinchón: written out by a test, or contrived so that rare things happen."""

from tests.playing import MODULES, Table
from tests.reference.chinchon import ORDER, SUITS, Chinchon, Deck

_DEAL_KEYS = ("pile", "draws", "first", "scores")


class ChinchonTable(Table):
    @property
    def points(self):
        return self.view()["last_deal"]["points"]

    @property
    def melds(self):
        """The table, or if the deal has ended, its final table."""
        view = self.view()
        return [" ".join(meld) for meld in view["table"] or view["last_deal"]["table"]]

    def close(self):
        """Take the top of the pile, and close with it."""
        return self.play("draw:discard", f"close:{self.view()['pile'][-1]}")

    def lay_off_nothing(self):
        while self.view()["phase"] == "layoff":
            self.play("done")
        return self


def deal(*hands, seed=0, **given):
    """Seat 0 plays first. A lone hand gets an opponent, who holds the last cards of the deck."""
    chosen = {key: given.pop(key) for key in _DEAL_KEYS if key in given}
    if len(hands) == 1:
        named = " ".join([*hands, chosen.get("pile", ""), chosen.get("draws", "")]).split()
        hands = (*hands, [card for card in Deck(40, True).cards if card not in named][-7:])
    env = MODULES["chinchon"].env(num_players=len(hands), **given)
    env.reset(seed=seed, options={"deal": {"hands": hands, **chosen}})
    return ChinchonTable(env)


def stock_of(table):
    """The stock, top first."""
    nearness = table.state()["stock"]
    return [ORDER[card] for card in (-nearness).argsort() if nearness[card]]


class _Dealer:
    """Reads the order of the cards off the engine, which has always just made the same move."""

    def __init__(self, table):
        self.table = table

    def deal(self):
        return self.table.hands, self.table.view()["pile"], stock_of(self.table)

    def shuffled(self, cards):
        stock = stock_of(self.table)
        (drawn,) = set(cards) - set(stock)
        assert sorted([drawn, *stock]) == sorted(cards)
        return [drawn, *stock]


def reference_for(table):
    """The reference's game, to be played beside one that has just been dealt."""
    view = table.view()
    return Chinchon(view["rules"], _Dealer(table), table.player, view["scores"], view["reentries"])


def contrived_deal(rules, rng):
    """Hands that are nearly melded, often with wilds, and at times a stock that is nearly out."""
    deck = Deck(rules.get("deck", 40), rules.get("wild_ace", True))
    free = rng.sample(deck.cards, len(deck.cards))
    hands = []
    for _ in range(rules.get("num_players", 2)):
        sizes = rng.choice([(7,), (6,), (4, 3), (3, 3), (3, 3), (3, 3), (3, 2), (3, 2), (2, 2)])
        wanted = dict.fromkeys(card for size in sizes for card in _some_meld(deck, size, rng))
        hands.append([card for card in wanted if card in free])
        free = [card for card in free if card not in wanted]
    for hand in hands:
        hand += [free.pop() for _ in range(7 - len(hand))]
    pile = rng.choice([1, 1, len(free) - 1])
    return {
        "hands": hands,
        "pile": free[:pile],
        "draws": free[pile:],
        "first": rng.randrange(len(hands)),
        "scores": [rng.choice([0, 0, -10]) for _ in hands],
    }


def _some_meld(deck, size, rng):
    if size <= 4 and rng.random() < 0.4:
        rank = rng.choice(deck.ranks[:5])
        cards = [f"{rank}{suit}" for suit in rng.sample(SUITS, size)]
    else:
        low, suit = rng.randrange(len(deck.ranks) - size + 1), rng.choice(SUITS)
        cards = [f"{rank}{suit}" for rank in deck.ranks[low : low + size]]
    if deck.wilds and rng.random() < 0.3:
        cards[rng.randrange(size)] = rng.choice(deck.wilds)
    return cards

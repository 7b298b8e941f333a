"""Chosen deals of Sasaki: written out by a test, or contrived so that rare things happen."""

from tests.playing import start
from tests.reference.sasaki import PACK, RED_TENS


def deal(*hands, **settings):
    """Each hand is the cards given, made up to twelve with the rest of the pack, dealt in turn."""
    hands = [hand.split() for hand in hands] + [[] for _ in range(4 - len(hands))]
    rest = [card for card in PACK if not any(card in hand for hand in hands)]
    while rest:
        for hand in hands:
            if len(hand) < 12:
                hand.append(rest.pop())
    return start("sasaki", deal={"hands": hands}, **settings)


def at_the_lead(*hands, **settings):
    """The same, once the red tens have declined to run."""
    table = deal(*hands, **settings)
    while "run" in table.legal:
        table.play("decline")
    return table


def contrived_deal(rules, rng):
    """A barely shuffled pack, rich in fours and pair sequences, often with both pigs in it."""
    blur = rng.choice([3, 8, 50])
    pack = sorted(PACK, key=lambda card: PACK.index(card) + rng.gauss(0, blur))
    hands = rng.sample([pack[at : at + 12] for at in range(0, 48, 12)], 4)
    if rng.random() < 0.5:
        for hand, pig in zip(hands, (RED_TENS, ["10C", "10S"]), strict=False):
            for ten in pig:
                holder = next(other for other in hands if ten in other)
                spare = next(card for card in hand if not card.startswith("10"))
                there, here = holder.index(ten), hand.index(spare)
                holder[there], hand[here] = spare, ten
    return {"hands": rng.sample(hands, 4)}
